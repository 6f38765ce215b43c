import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.zip.*;

/** Copies a jar with one package renamed: {@code Renamed JAR COPY org.h2 org.ha}. The names must be of one length. */
public class Renamed {
    public static void main(String[] args) throws IOException {
        String from = args[2], to = args[3];
        try (var jar = new ZipInputStream(Files.newInputStream(Path.of(args[0])));
                var copy = new ZipOutputStream(Files.newOutputStream(Path.of(args[1])))) {
            for (ZipEntry entry; (entry = jar.getNextEntry()) != null; ) {
                copy.putNextEntry(new ZipEntry(rename(entry.getName(), from, to)));
                String contents = new String(jar.readAllBytes(), StandardCharsets.ISO_8859_1);
                copy.write(rename(contents, from, to).getBytes(StandardCharsets.ISO_8859_1));
            }
        }
    }

    private static String rename(String text, String from, String to) {
        return text.replace(from, to).replace(from.replace('.', '/'), to.replace('.', '/'));
    }
}
