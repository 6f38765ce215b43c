// Checks that a reference that only one method sees is cleared like any other, and only when its referent is dead.
// options: -Xmx32m
// collect-every: 1000000
import java.lang.ref.*;

public class LocalReferences {
    static Object kept = new Object();
    static SoftReference<byte[]> cache;
    static byte[] sink;

    static boolean afterCollection(boolean keeps) {
        WeakReference<Object> weak = new WeakReference<>(keeps ? kept : new Object());
        System.gc();
        return weak.get() == null;
    }

    static boolean whilePolling() {
        WeakReference<Object> weak = new WeakReference<>(new Object());
        for (int i = 0; i < 20 && !weak.refersTo(null); i++) System.gc();
        return weak.refersTo(null);
    }

    static boolean phantom() {
        PhantomReference<Object> phantom = new PhantomReference<>(new Object(), null);
        System.gc();
        return phantom.refersTo(null);
    }

    static boolean afterMerge(boolean which) {
        WeakReference<Object> weak = which ? new WeakReference<>(new Object()) : new WeakReference<>(new int[1]);
        System.gc();
        return weak.get() == null;
    }

    static boolean subclass() {
        var entry = new WeakReference<>(new Object()) { int count = 1; };
        System.gc();
        return entry.get() == null && entry.count == 1;
    }

    /** Only an allocation lies between the two reads, and there is no room for it until the reference is cleared. */
    static boolean underPressure(SoftReference<byte[]> soft) {
        if (soft.refersTo(null)) return true;
        sink = new byte[18 << 20];
        return soft.refersTo(null);
    }

    static void fillCache() { cache = new SoftReference<>(new byte[18 << 20]); }

    public static void main(String[] args) {
        System.out.println("after a collection: " + afterCollection(false) + ", with a live referent: " + afterCollection(true));
        System.out.println("while polling: " + whilePolling());
        System.out.println("phantom: " + phantom());
        System.out.println("after a merge: " + afterMerge(true) + " " + afterMerge(false));
        System.out.println("subclass: " + subclass());
        fillCache();
        System.out.println("under pressure: " + underPressure(cache));
    }
}
