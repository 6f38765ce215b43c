// Every function of JNI's table and of its invocation interface, as called from Jni/functions.c.
// options: -Djava.library.path=. --enable-native-access=ALL-UNNAMED
// collect-every: 16384
import java.io.*;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Jni {
    static void show(String label, Object value) {
        System.out.println(label + ": " + (value instanceof Object[] array ? Arrays.deepToString(array) : value));
    }

    static void attempt(String label, Callable<?> action) {
        try { show(label, action.call()); } catch (Throwable e) { show(label + " threw", e); }
    }

    static class Base {
        boolean z; byte b; char c; short s; int i; volatile long j; float f; double d; Object l;
        static boolean Z; static byte B; static char C; static short S; static int I; static long J; static float F;
        static double D; static Object L;

        Base() {}
        Base(float f, Object l) { this.f = f; this.l = l; }

        boolean z(boolean value) { return !value; }
        byte b(byte value) { return (byte) -value; }
        char c(char value) { return ++value; }
        short s(short value) { return (short) -value; }
        int i(int value) { return -value; }
        long j(long value) { return -value; }
        float f(float value) { return -value; }
        double d(double value) { return -value; }
        Object l(Object value) { return "base " + value; }
        void v(int value) { i += value; }

        static boolean Z(boolean value) { return value; }
        static byte B(byte value) { return value; }
        static char C(char value) { return value; }
        static short S(short value) { return value; }
        static int I(int value) { return value; }
        static long J(long value) { return value; }
        static float F(float value) { return value; }
        static double D(double value) { return value; }
        static Object L(Object value) { return value; }
        static void V(int value) { I += value; }

        @Override public String toString() {
            return Arrays.asList(z, b, (int) c, s, i, j, f, d, l, Z, B, (int) C, S, I, J, F, D, L).toString();
        }
    }

    static class Derived extends Base {
        @Override Object l(Object value) { return "derived " + value; }
    }

    static class Defined {}

    static class Names_é$ {
        static native int over_loaded(int[] values);
        static native int over_loaded(String text);
    }

    static String many(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l, float f2, double d2,
            float f3, double d3, float f4, double d4, float f5, double d5, long j2, Object l2) {
        return Arrays.asList(z, b, c, s, i, j, f, d, l, f2, d2, f3, d3, f4, d4, f5, d5, j2, l2).toString();
    }

    static void fail() { throw new IllegalStateException("from Java"); }

    static void collect() { System.gc(); }

    static int down(int depth) { return depth == 0 ? 0 : recurse(depth - 1) + 1; }

    static Thread attached;

    static void greet() {
        attached = Thread.currentThread();
        System.gc();
        show("attached", attached.getName() + " " + attached.getThreadGroup().getName() + " " + attached.isDaemon());
    }

    static native String passMany(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, long j2, Object l2);
    static native boolean truth(int bits);
    static native byte lowByte(int bits);
    static native float half(float value);
    native synchronized Object self();
    static native int recurse(int depth);
    static native int registered();
    static native int missing(String text);
    static native String unregister();
    static native String calls(Base target);
    static native Object[] construct();
    static native void fields(Base target);
    static native Object[] strings(String text);
    static native Object[] arrays();
    static native void addInPlace(int[] from, int[] to);
    static native Object[] classes(byte[] definition, ClassLoader loader);
    static native Object[] reflect(Method method, Field field);
    static native String references();
    static native Object err(int which);
    static native String catching();
    static native String monitors(Object lock);
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer heap);
    static native boolean isVirtual(Object thread);
    static native String threads(Object lock);
    static native void print();

    static byte[] resource(String name) throws Exception {
        try (var stream = Jni.class.getResourceAsStream(name)) { return stream.readAllBytes(); }
    }

    public static void main(String[] args) throws Exception {
        attempt("before loading", () -> truth(1));
        attempt("no such library", () -> { System.loadLibrary("absent"); return null; });
        Files.writeString(Path.of("libjunk.so"), "junk");
        try { System.loadLibrary("junk"); } catch (UnsatisfiedLinkError e) { show("junk", e.getMessage().endsWith("file too short")); }
        Files.write(Path.of("libfunctions.so"), resource("libfunctions.so"));
        System.loadLibrary("functions");
        System.load(Path.of("libfunctions.so").toAbsolutePath().toString());

        show("arguments", passMany(true, (byte) -1, 'é', (short) -2, -3, 1L << 40, 0.5f, 0.25, "l", 1, 2, 3, 4, 5, 6, 7, 8, -9, null));
        show("results", truth(2) + " " + truth(256) + " " + lowByte(0x1ff) + " " + half(3));
        Jni instance = new Jni();
        show("receiver", instance.self() == instance && !Thread.holdsLock(instance));
        show("names", Names_é$.over_loaded(new int[3]) + " " + Names_é$.over_loaded("four"));
        show("recursion", recurse(100));
        try { recurse(-1); } catch (StackOverflowError e) { show("endless recursion", "caught"); }
        attempt("registered", Jni::registered);
        attempt("missing", () -> missing(""));

        Base target = new Derived();
        show("calls", calls(target));
        show("constructed", construct());
        fields(target);
        show("fields", target);
        show("strings", strings("a\0é€😀"));
        show("arrays", arrays());
        int[] sums = {1, 2, 3};
        addInPlace(new int[] {10, 20, 30}, sums);
        show("critical", Arrays.toString(sums));
        show("classes", classes(resource("Jni$Defined.class"), new ClassLoader(null) {}));
        show("reflected", reflect(Base.class.getDeclaredMethod("I", int.class), Base.class.getDeclaredField("I")));
        show("references", references());
        for (int which = 0; which < 19; which++) {
            int chosen = which;
            attempt("error " + which, () -> err(chosen));
        }
        var described = new ByteArrayOutputStream();
        System.err.println("ExceptionDescribe starts its line on the real standard error:");
        System.setErr(new PrintStream(described));
        show("catching", catching());
        show("described", described.toString().lines().limit(3).toList());
        Object lock = new Object();
        show("monitors", monitors(lock));
        ByteBuffer made = buffers(ByteBuffer.allocateDirect(4).put(0, (byte) 7), ByteBuffer.allocate(4));
        show("buffers", made.isDirect() + " " + made.capacity() + " " + made.get(0) + " " + made.get(1) + " " + made.get(2));
        Thread.startVirtualThread(() -> show("virtual", isVirtual(Thread.currentThread()) + " " + recurse(3))).join();
        show("platform", isVirtual(Thread.currentThread()));
        show("threads", threads(lock) + " " + attached.isAlive());
        synchronized (lock) { show("detaching", "released the monitor"); }
        show("unregistered", unregister());
        attempt("afterwards", Jni::registered);
        print();
    }
}
