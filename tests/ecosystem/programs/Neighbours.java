// Lucene: finds the nearest vectors, with the vector API switched on.
// maven: org.apache.lucene:lucene-core:10.3.1
// options: --add-modules jdk.incubator.vector --enable-native-access=ALL-UNNAMED
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

public class Neighbours {
    static byte[] vector(int seed) {
        byte[] vector = new byte[256];
        new Random(seed).nextBytes(vector);
        return vector;
    }

    public static void main(String[] args) throws Exception {
        try (Directory folder = new MMapDirectory(Files.createTempDirectory(Path.of("."), "index")); var writer = new IndexWriter(folder, new IndexWriterConfig())) {
            for (int id = 0; id < 4000; id++) {
                writer.addDocument(List.of(new KnnByteVectorField("vector", vector(id), VectorSimilarityFunction.EUCLIDEAN)));
            }
            var searcher = new IndexSearcher(DirectoryReader.open(writer));
            System.out.println(Arrays.toString(searcher.search(new KnnByteVectorQuery("vector", vector(1234), 5), 5).scoreDocs));
        }
    }
}
