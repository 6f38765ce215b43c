import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;

/** Tells where it is installed, and what it finds under each name. The first argument is the folder that it should be in. */
public class Main {
    static Path home;

    static Path codeSource(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    static void find(ClassLoader loader, String name) throws Exception {
        System.out.println(name + ":");
        for (URL url : Collections.list(loader.getResources(name))) {
            String place = url.getProtocol().equals("file") ? home.relativize(Path.of(url.toURI())).toString() : "a jar";
            try (var in = url.openStream()) {
                System.out.println("  " + new String(in.readAllBytes()).strip() + ", in " + place);
            }
        }
    }

    static void describeHome() throws Exception {
        Path self = codeSource(Main.class);
        System.out.println(self.getParent().equals(home) + " " + self.toString().endsWith(".jar") + " " + Files.isRegularFile(self));
        String first = System.getProperty("java.class.path").split(File.pathSeparator)[0];
        System.out.println(new File(first).getCanonicalFile().toPath().equals(self));
        Path settings = Files.writeString(self.resolveSibling("settings"), "volume=7");
        System.out.println(new String(new ProcessBuilder("cat", settings.toString()).start().getInputStream().readAllBytes()));
        Files.delete(settings);
    }

    public static void main(String[] args) throws Exception {
        home = Path.of(args[0]).toRealPath();
        for (int i = 1; i < args.length; i++) {
            String name = args[i].substring(args[i].indexOf(':') + 1);
            switch (args[i].substring(0, args[i].indexOf(':') + 1)) {
                case "home:" -> describeHome();
                case "file:" -> System.out.println(Files.readString(home.resolve(name)));
                case "class:" -> {
                    Class<?> type = Class.forName(name);
                    Path source = codeSource(type);
                    System.out.println(type.getConstructor().newInstance() + " " + source.startsWith(home));
                }
                case "isolated:" -> {
                    try (var loader = new URLClassLoader(new URL[] {codeSource(Main.class).toUri().toURL()}, null)) {
                        find(loader, name);
                    }
                }
                default -> find(Main.class.getClassLoader(), name);
            }
        }
    }
}
