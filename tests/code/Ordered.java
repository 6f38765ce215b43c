import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

/** Each method needs one sort of ordering. */
public class Ordered {
    record Frozen(int value) {}

    static class Changing {
        int value = 7;
    }

    static class Late {
        static long started = System.nanoTime();
    }

    volatile int flag;
    int number;
    Object object;

    void plain(Object other) {
        number++;
        object = other;
    }

    int storeThenLoad(Ordered other) {
        flag = 1;
        return other.flag;
    }

    void share() { object = new Changing(); }

    void shareFrozen() { object = new Frozen(7); }

    void shareArray() { object = new int[3]; }

    void lock() {
        synchronized (this) { number++; }
    }

    static long initialize() { return Late.started; }

    static Object mirror() { return Late.class; }

    static int acquire(AtomicInteger atomic) { return atomic.getAcquire(); }

    static void release(AtomicInteger atomic) { atomic.setRelease(1); }

    static int add(AtomicInteger atomic) { return atomic.getAndAdd(3); }

    static boolean swap(AtomicInteger atomic) { return atomic.compareAndSet(1, 2); }

    static void acquireFence() { VarHandle.acquireFence(); }

    static void releaseFence() { VarHandle.releaseFence(); }

    static void fullFence() { VarHandle.fullFence(); }
}
