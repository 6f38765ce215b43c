import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.ZipInputStream;

/** Runs a program from jars within its own, as the launchers of self-contained jars do. */
public class Launcher extends ClassLoader {
    private final Map<String, byte[]> files = new HashMap<>();

    /** Of the jars that have a class, the first gives it. */
    Launcher(String... jars) throws IOException {
        for (String jar : jars) {
            try (var entries = new ZipInputStream(Launcher.class.getResourceAsStream(jar))) {
                for (var entry = entries.getNextEntry(); entry != null; entry = entries.getNextEntry()) {
                    files.putIfAbsent(entry.getName(), entries.readAllBytes());
                }
            }
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = files.get(name.replace('.', '/') + ".class");
        if (bytes == null) throw new ClassNotFoundException(name);
        return defineClass(name, bytes, 0, bytes.length);
    }

    /** Each argument is the class path of one run, and may start with a class to leave out. */
    public static void main(String[] args) throws Exception {
        for (String run : args) {
            String[] parts = run.split("!");
            var loader = new Launcher(parts[parts.length - 1].split(":"));
            if (parts.length > 1) loader.files.remove(parts[0]);
            System.out.println("== " + run);
            ((Runnable) loader.loadClass("program.Program").getConstructor().newInstance()).run();
        }
        System.out.println("on the class path: " + Class.forName(Launcher.class.getModule(), "program.Program"));
    }
}
