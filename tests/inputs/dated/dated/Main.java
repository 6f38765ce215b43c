package dated;

import java.io.IOException;
import java.net.JarURLConnection;
import java.util.TimeZone;

public class Main {
    public static void main(String[] args) throws IOException {
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
        var connection = (JarURLConnection) Main.class.getResource("/local.txt").openConnection();
        connection.getJarFile().stream().forEach(entry ->
            System.out.println(entry + " " + entry.isDirectory() + " " + entry.getTime() + " " + entry.getComment()));
    }
}
