package scan;

import java.io.File;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** Finds resources and classes in each of the ways that frameworks do. It prints nothing that depends on a path. */
public class Scanner {
    static String text(URL url) throws IOException {
        try (var in = url.openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).strip();
        }
    }

    static void byUrl(ClassLoader loader) throws Exception {
        for (URL url : Collections.list(loader.getResources("shared.txt"))) {
            System.out.println(url.getProtocol() + " " + text(url) + " " + url.openConnection().getContentLengthLong());
        }
        URL awkward = Scanner.class.getResource("found/\u00e4 b+c%.txt");
        System.out.println(awkward.getPath().replaceFirst(".*!", "") + " " + text(awkward.toURI().toURL()).length());
        System.out.println(loader.getResource("absent"));
        for (URL url : Collections.list(loader.getResources(JarFile.MANIFEST_NAME))) {
            try (var in = url.openStream()) {
                System.out.println(new Manifest(in).getMainAttributes().getValue("Implementation-Title"));
            }
        }
        URL own = Object.class.getResource("Object.class");
        System.out.println(own + " " + Integer.toHexString(own.openStream().read()));
    }

    static void byFolder(ClassLoader loader) throws Exception {
        URL folder = loader.getResource("scan/found");
        var connection = (JarURLConnection) folder.openConnection();
        var names = connection.getJarFile().stream().map(JarEntry::getName);
        System.out.println(names.filter(name -> name.startsWith(connection.getEntryName())).count());
        try (var _ = FileSystems.newFileSystem(folder.toURI(), Map.of());
                var files = Files.walk(Path.of(folder.toURI()))) {
            for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
                System.out.println(Class.forName(file.toString().replaceAll("^/|\\.class$", "").replace('/', '.')));
            }
        }
    }

    static void byClassPath() throws Exception {
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            File file = new File(entry).getCanonicalFile();
            try (var jar = new JarFile(file); var channel = FileChannel.open(file.toPath())) {
                char first = (char) channel.map(FileChannel.MapMode.READ_ONLY, 0, 1).get();
                boolean hasSize = channel.size() == Files.size(file.toPath().toRealPath());
                System.out.println(file.getName() + " " + file.isFile() + " " + jar.size() + " " + first + " " + hasSize);
            }
        }
    }

    static void byCodeSource() throws Exception {
        URL location = Scanner.class.getProtectionDomain().getCodeSource().getLocation();
        System.out.println(location.getProtocol() + " " + Path.of(location.toURI()).getFileName());
        for (var type : new Class<?>[] {Scanner.class, scan.found.Component.class, Class.forName("library.Provided")}) {
            Package it = type.getPackage();
            System.out.println(it + " " + it.getImplementationTitle() + " " + it.getImplementationVersion() + " " + it.isSealed());
        }
        try (var plugIns = new URLClassLoader(new URL[] {location}, null)) {
            Class<?> copy = plugIns.loadClass("scan.found.Component");
            System.out.println(copy.isInstance(new scan.found.Component()) + " " + copy.getPackage().getImplementationVersion());
        }
    }

    public static void main(String[] args) throws Exception {
        byUrl(Thread.currentThread().getContextClassLoader());
        byFolder(ClassLoader.getSystemClassLoader());
        byClassPath();
        byCodeSource();
    }
}
