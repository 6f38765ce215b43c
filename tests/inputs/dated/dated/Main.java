package dated;

import java.io.IOException;
import java.net.JarURLConnection;
import java.util.TimeZone;
import java.util.jar.JarInputStream;
import java.util.zip.ZipEntry;

public class Main {
    static boolean isKept(ZipEntry entry) {
        return !entry.getName().endsWith(".class");
    }

    public static void main(String[] args) throws IOException {
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
        var connection = (JarURLConnection) Main.class.getResource("/local.txt").openConnection();
        connection.getJarFile().stream().filter(Main::isKept).forEach(entry ->
            System.out.println(entry + " " + entry.isDirectory() + " " + entry.getTime() + " " + entry.getComment()));
        System.out.println(new String(Main.class.getResourceAsStream("/stored.txt").readAllBytes()));
        try (var stream = new JarInputStream(connection.getJarFileURL().openStream())) {
            while (stream.getNextEntry() instanceof ZipEntry entry) {
                if (isKept(entry)) System.out.println(entry + " " + new String(stream.readAllBytes()));
            }
        }
    }
}
