// Apache Arrow: columns outside the heap, through Unsafe.
// maven: org.apache.arrow:arrow-vector:19.0.0
// maven: org.apache.arrow:arrow-memory-unsafe:19.0.0
// options: --add-opens java.base/java.nio=ALL-UNNAMED
import java.io.*;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.*;
import org.apache.arrow.vector.ipc.*;

public class Columns {
    public static void main(String[] args) throws Exception {
        var stream = new ByteArrayOutputStream();
        try (var memory = new RootAllocator(); var names = new VarCharVector("name", memory); var sizes = new Float8Vector("size", memory)) {
            for (int row = 0; row < 10_000; row++) {
                names.setSafe(row, ("item " + row).getBytes());
                sizes.setSafe(row, row / 8.0);
            }
            var table = VectorSchemaRoot.of(names, sizes);
            table.setRowCount(10_000);
            try (var writer = new ArrowStreamWriter(table, null, stream)) {
                writer.writeBatch();
            }
            try (var reader = new ArrowStreamReader(new ByteArrayInputStream(stream.toByteArray()), memory)) {
                reader.loadNextBatch();
                System.out.println(reader.getVectorSchemaRoot().getSchema().toJson().hashCode() + " " + reader.getVectorSchemaRoot().getVector(0).getObject(9_999));
            }
        }
    }
}
