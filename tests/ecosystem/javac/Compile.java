import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** Compiles these sources with the JDK's compiler, and prints a hash of each class file. */
public class Compile {
    public static void main(String[] args) throws IOException {
        Path classes = Files.createTempDirectory(Path.of("target"), "classes");
        var arguments = Stream.concat(Stream.of("-d", classes.toString()), Stream.of(args));
        if (com.sun.tools.javac.Main.compile(arguments.toArray(String[]::new)) != 0) System.exit(1);
        try (var files = Files.walk(classes)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                System.out.println(classes.relativize(file) + " " + Arrays.hashCode(Files.readAllBytes(file)));
            }
        }
    }
}
