package dated;

import java.io.IOException;
import java.net.JarURLConnection;

/** Asks for a resource's date as languages do, to see whether a source is newer than its class. */
public class Age {
    public static void main(String[] args) throws IOException {
        var connection = Age.class.getResource("Age.class").openConnection();
        System.out.println(connection instanceof JarURLConnection jar ? jar.getJarEntry().getTime() : connection.getLastModified());
    }
}
