// What libraries get away with on HotSpot: changing the floating-point mode, and JNI beyond its specification.
// options: --enable-native-access=ALL-UNNAMED
import java.lang.foreign.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;

public class LibraryHabits {
    static volatile double smallestNormal = Double.MIN_NORMAL, one = 1;
    static boolean flag;

    static class Late {
        static int number = Integer.parseInt("7");
    }

    static class Later {
        static { System.out.println("Later is initialised"); }

        static void run() {}
    }

    static native boolean flushesToZero();
    /** Calls {@link #report} in another mode, on this thread and on a new one, and tells whether C kept its mode. */
    static native boolean callBackInOtherMode();
    static native Class<?> findClass(String name);
    static native String newString(byte[] text);
    static native long environment();
    static native int readReflected(Class<?> owner, Field field);
    static native void identify(Method method);
    static native void setFlag(int bits);

    static void report() {
        System.out.println(Double.toHexString(smallestNormal / 4) + " " + Double.toHexString(one / 3));
    }

    static Path extract(String name) throws Exception {
        Path file = Path.of(name).toAbsolutePath();
        Files.copy(LibraryHabits.class.getResourceAsStream("/libhabits.so"), file);
        return file;
    }

    public static void main(String[] args) throws Exception {
        System.load(extract("first.so").toString());
        report();
        SymbolLookup.libraryLookup(extract("second.so"), Arena.global());
        report();
        Thread.ofPlatform().start(LibraryHabits::report).join();
        System.out.println("C flushes to zero: " + flushesToZero());
        System.out.println("C keeps its mode: " + callBackInOtherMode());

        for (String name : List.of("Ljava/lang/String;", "LLibraryHabits;", "[LLibraryHabits;", "Lno/Such;", "L;",
                "LLjava/lang/String;;", "Ljava/lang/String", "java.lang.String", "I", "[V", "")) {
            try {
                System.out.println(name + " is " + findClass(name).getName());
            } catch (NoClassDefFoundError e) {
                System.out.println(name + " is not found");
            }
        }
        for (String hex : List.of("636166e9", "e9206263", "61c3a962", "61f09f988062", "61e282", "61a962", "e282ac21")) {
            System.out.println(hex + " is " + newString(HexFormat.of().parseHex(hex + "00")).chars().boxed().toList());
        }
        long own = environment();
        Thread.ofPlatform().start(() -> System.out.println("threads share a JNIEnv: " + (environment() == own))).join();
        System.out.println("a thread keeps its JNIEnv: " + (environment() == own));
        System.out.println("reflected field: " + readReflected(Late.class, Late.class.getDeclaredField("number")));
        identify(Later.class.getDeclaredMethod("run"));
        for (int bits : new int[] {2, 3}) {
            setFlag(bits);
            System.out.println(bits + " is " + flag);
        }
    }
}
