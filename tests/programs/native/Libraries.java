// A library of the program's may have the name of one of the JDK's.
// options: --enable-native-access=ALL-UNNAMED
import java.nio.file.*;

public class Libraries {
    static native int answer();

    public static void main(String[] args) throws Exception {
        Path file = Path.of("libzip.so").toAbsolutePath();
        Files.copy(Libraries.class.getResourceAsStream("/libzip.so"), file);
        System.load(file.toString());
        System.out.println(answer());
    }
}
