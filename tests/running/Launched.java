import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;

/** Says how it was launched. Each argument is a question, or else the key of a property. */
public class Launched {
    public static class Noting extends ClassLoader {
        final List<String> asked = new Vector<>();

        public Noting(ClassLoader parent) {
            super(parent);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            return super.loadClass(name, resolve);
        }
    }

    /** The tests delete this class. */
    static class Gone {
        static void run() {}
    }

    public static void main(String[] args) throws Exception {
        for (String question : args) System.out.println(question + ": " + answer(question));
    }

    static Object answer(String question) throws Exception {
        return switch (question) {
            case "options" -> ManagementFactory.getRuntimeMXBean().getInputArguments();
            case "heap" -> Math.round(Runtime.getRuntime().maxMemory() / (8.0 * (1 << 20))) * 8;
            case "processors" -> Runtime.getRuntime().availableProcessors();
            case "opened" -> Object.class.getModule().isOpen("java.lang", Launched.class.getModule());
            case "on the class path" -> ClassLoader.getSystemResource("Launched.class") != null;
            case "asked" -> ClassLoader.getSystemClassLoader() instanceof Noting it && it.asked.contains("Launched");
            case "context" -> Thread.currentThread().getContextClassLoader() instanceof Noting;
            case "collects" -> collects();
            case "null" -> failure(() -> System.getProperty("absent").length());
            case "missing target" -> failure(() -> (Runnable) Gone::run);
            case "missing parameter" -> failure(() -> (Consumer<Gone>) Objects::isNull);
            case "privileged" -> isPrivileged();
            case "trusts" -> Files.size(Path.of(System.getProperty("java.home"), "lib/security/cacerts")) > 100;
            default -> System.getProperty(question);
        };
    }

    static boolean collects() {
        var reference = new WeakReference<>(new ArrayList<>(List.of(1)));
        System.getProperties().put("reference", reference);
        System.gc();
        return reference.refersTo(null);
    }

    static String failure(Supplier<Object> action) {
        try {
            action.get();
            return "none";
        } catch (NullPointerException | LinkageError e) {
            return e.toString();
        }
    }

    /** Whether the real and the effective group differ. */
    static boolean isPrivileged() throws Exception {
        var status = Files.readAllLines(Path.of("/proc/self/status"));
        return status.stream().map(line -> line.split("\t")).anyMatch(it -> it[0].equals("Gid:") && !it[1].equals(it[2]));
    }
}
