// Checks that a full heap is a catchable error, that soft references go first, and that the program carries on.
// options: -Xmx32m
// collect-every: 8388608
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;

public class OutOfMemory {
    record Link(Link next, long a, long b, long c, long d, long e, long f) { }

    static final int MEGABYTE = 1 << 20;
    static final Object lock = new Object();
    static volatile Object sink;
    static int cleanups;

    static void attempt(String label, Runnable action) {
        try {
            action.run();
            System.out.println(label + ": fits");
        } catch (OutOfMemoryError e) {
            System.out.println(label + ": " + e.getMessage());
        }
    }

    static void fillWithArrays() {
        List<byte[]> kept = new ArrayList<>();
        synchronized (lock) {
            try {
                while (kept.size() < 1000) kept.add(new byte[100_000]);
            } finally {
                cleanups++;
            }
        }
    }

    static void fillWithObjects() {
        Link chain = null;
        for (int i = 0; i < 2_000_000; i++) chain = new Link(chain, i, i, i, i, i, i);
        sink = chain;
    }

    public static void main(String[] args) throws Exception {
        System.out.println("limit respected: " + (Runtime.getRuntime().maxMemory() <= 32 * MEGABYTE));
        attempt("one large array", () -> sink = new byte[64 * MEGABYTE]);
        attempt("size overflows 32 bits", () -> sink = new long[1 << 29]);
        attempt("longest array", () -> sink = new int[Integer.MAX_VALUE]);
        attempt("two dimensions", () -> sink = new int[1000][100_000]);
        for (int i = 0; i < 2; i++) attempt("many arrays", OutOfMemory::fillWithArrays);
        System.out.println("cleanups: " + cleanups + ", lock held: " + Thread.holdsLock(lock));
        attempt("many objects", OutOfMemory::fillWithObjects);
        Thread.ofPlatform().start(() -> attempt("another thread", OutOfMemory::fillWithArrays)).join();

        List<SoftReference<byte[]>> cache = new ArrayList<>();
        attempt("softly held", () -> { for (int i = 0; i < 500; i++) cache.add(new SoftReference<>(new byte[200_000])); });
        System.out.println("some were cleared: " + cache.stream().anyMatch(reference -> reference.get() == null));
        attempt("garbage", () -> { for (int i = 0; i < 40; i++) sink = new byte[4 * MEGABYTE]; });
    }
}
