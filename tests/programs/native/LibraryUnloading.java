// Checks that a library goes with its class loader, so that another loader can load it afresh.
// options: --enable-native-access=ALL-UNNAMED
import java.nio.file.*;
import java.util.function.IntSupplier;

public class LibraryUnloading extends ClassLoader {
    public static class Counter implements IntSupplier {
        static { System.load(Path.of("libcounter.so").toAbsolutePath().toString()); }

        @Override public native int getAsInt();
    }

    static byte[] resource(String name) throws Exception {
        try (var stream = LibraryUnloading.class.getResourceAsStream(name)) { return stream.readAllBytes(); }
    }

    static void count() throws Exception {
        byte[] bytes = resource("LibraryUnloading$Counter.class");
        var counter = (IntSupplier) new LibraryUnloading().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        System.out.println("counted " + counter.getAsInt() + " " + counter.getAsInt());
    }

    public static void main(String[] args) throws Exception {
        Files.write(Path.of("libcounter.so"), resource("libcounter.so"));
        for (int round = 0; round < 2; round++) {
            count();
            while (System.clearProperty("unloaded") == null) {
                System.gc();
                Thread.sleep(10);
            }
            System.out.println("JNI_OnUnload ran");
        }
    }
}
