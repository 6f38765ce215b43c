import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Races two threads through fresh copies of small tests, and counts the outcomes that the memory model (JLS 17.4, 17.5)
 * forbids. The one named Control is not synchronised, and shows whether the threads race closely enough to tell.
 */
final class Litmus {
    private static final int BATCH = 2000;
    private static final VarHandle X, Y;

    static {
        try {
            X = MethodHandles.lookup().findVarHandle(Race.class, "x", int.class);
            Y = MethodHandles.lookup().findVarHandle(Race.class, "y", int.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    abstract static class Race {
        int x, y;
        volatile int v, w;
        /** What the threads saw. */
        int a, b, c;

        abstract void first();
        abstract void second();
        abstract boolean isForbidden();
    }

    /** Each thread writes one variable and reads the other. One of them must see a write. */
    abstract static class StoreBuffering extends Race {
        boolean isForbidden() { return a == 0 && b == 0; }
    }

    static final class Control extends StoreBuffering {
        void first() { x = 1; a = y; }
        void second() { y = 1; b = x; }
    }

    static final class VolatileOrder extends StoreBuffering {
        void first() { v = 1; a = w; }
        void second() { w = 1; b = v; }
    }

    static final class HandleOrder extends StoreBuffering {
        void first() { X.setVolatile((Race) this, 1); a = (int) Y.getVolatile((Race) this); }
        void second() { Y.setVolatile((Race) this, 1); b = (int) X.getVolatile((Race) this); }
    }

    static final class FenceOrder extends StoreBuffering {
        void first() { x = 1; VarHandle.fullFence(); a = y; }
        void second() { y = 1; VarHandle.fullFence(); b = x; }
    }

    static final class ElementOrder extends StoreBuffering {
        final AtomicIntegerArray cells = new AtomicIntegerArray(2);
        void first() { cells.set(0, 1); a = cells.get(1); }
        void second() { cells.set(1, 1); b = cells.get(0); }
    }

    /** Having seen the flag, a reader must see the data, even though it read the data before and the writer overwrites it. */
    abstract static class MessagePassing extends Race {
        boolean isForbidden() { return a == 1 && b == 0; }
    }

    static final class VolatileMessage extends MessagePassing {
        void first() { x = 1; v = 1; x = 2; }
        void second() { int early = x, flag = v, late = x; c = early; a = flag; b = late; }
    }

    static final class ElementMessage extends MessagePassing {
        final int[] data = new int[40];
        void first() { for (int i = 0; i < data.length; i++) data[i] = 1; v = 1; }
        void second() { int early = data[39], flag = v, late = data[39]; c = early; a = flag; b = late; }
    }

    static final class ReleaseMessage extends MessagePassing {
        void first() { x = 1; Y.setRelease((Race) this, 1); x = 2; }
        void second() { int early = x, flag = (int) Y.getAcquire((Race) this), late = x; c = early; a = flag; b = late; }
    }

    static final class MonitorMessage extends MessagePassing {
        void first() { x = 1; synchronized (this) { y = 1; } x = 2; }
        void second() { int early = x, flag; synchronized (this) { flag = y; } int late = x; c = early; a = flag; b = late; }
    }

    static final class VolatileCoherence extends MessagePassing {
        void first() { v = 1; }
        void second() { int early = v, middle = v, late = v; c = early; a = middle; b = late; }
    }

    static final class WholeLongs extends Race {
        volatile long wide;
        void first() { wide = -1; }
        void second() { long seen = wide; a = (int) seen; b = (int) (seen >> 32); }
        boolean isForbidden() { return a != b; }
    }

    static final class Neighbours extends Race {
        final byte[] bytes = new byte[2];
        boolean p, q;
        void first() { bytes[0] = 1; p = true; }
        void second() { bytes[1] = 1; q = true; }
        boolean isForbidden() { return bytes[0] + bytes[1] != 2 || !p || !q; }
    }

    static final class FinalFields extends Race {
        record Frozen(int number, long[] elements, String text) { }
        Frozen published;
        void first() { published = new Frozen(x + 1, new long[] {x + 2, x + 3}, Integer.toString(x + 45)); }
        void second() {
            if (published instanceof Frozen seen && (seen.number != 1 || seen.elements[1] != 3 || !seen.text.equals("45"))) a = 1;
        }
        boolean isForbidden() { return a == 1; }
    }

    /** Even without final fields, an object has its class, its length and nothing worse than zeros. */
    static final class RacyPublication extends Race {
        Object published;
        void first() { int[] array = new int[x + 5]; array[4] = 7; published = array; }
        void second() {
            Object seen = published;
            if (seen != null && !(seen instanceof int[] array && array.length == 5 && array[0] == 0 && array[4] % 7 == 0)) a = 1;
        }
        boolean isForbidden() { return a == 1; }
    }

    static final class DoubleChecked extends Race {
        volatile int[] lazy;
        int[] get() {
            if (lazy == null) synchronized (this) { if (lazy == null) lazy = new int[] {++x}; }
            return lazy;
        }
        void first() { a = get()[0]; }
        void second() { b = get()[0]; }
        boolean isForbidden() { return a != 1 || b != 1; }
    }

    /** Neither of two increments may be lost. */
    abstract static class Exclusion extends Race {
        void second() { first(); }
        boolean isForbidden() { return x != 2; }
    }

    static final class MonitorExclusion extends Exclusion {
        synchronized void first() { x++; }
        void second() { synchronized (this) { synchronized (this) { y = x; } x = y + 1; } }
    }

    static final class LockExclusion extends Exclusion {
        final ReentrantLock lock = new ReentrantLock();
        void first() { lock.lock(); try { x++; } finally { lock.unlock(); } }
    }

    static final class AtomicExclusion extends Exclusion {
        void first() { X.getAndAdd((Race) this, 1); }
        void second() { for (int seen = 0; !X.compareAndSet((Race) this, seen, seen + 1); ) seen = 1; }
    }

    /** The hash and the lock share a word. */
    static final class HashWhileLocked extends Exclusion {
        void first() { synchronized (this) { x++; a = hashCode(); } }
        void second() { b = hashCode(); synchronized (this) { x++; } }
        boolean isForbidden() { return x != 2 || a != b || a != hashCode(); }
    }

    /** A lock that looks private to one thread until it is published. */
    static final class LateEscape extends Race {
        volatile Object lock;
        void first() { Object own = new Object(); synchronized (own) { lock = own; x = 1; y = 1; } }
        void second() { if (lock instanceof Object seen) synchronized (seen) { a = 1; b = x & y; } }
        boolean isForbidden() { return a != b; }
    }

    private static final List<Supplier<Race>> RACES = List.of(
            Control::new, VolatileOrder::new, HandleOrder::new, FenceOrder::new, ElementOrder::new, VolatileMessage::new,
            ElementMessage::new, ReleaseMessage::new, MonitorMessage::new, VolatileCoherence::new, WholeLongs::new,
            Neighbours::new, FinalFields::new, RacyPublication::new, DoubleChecked::new, MonitorExclusion::new,
            LockExclusion::new, AtomicExclusion::new, HashWhileLocked::new, LateEscape::new);

    private final AtomicInteger arrivals = new AtomicInteger();
    private Race[] batch;
    private long runs, forbidden;

    /** Prints each test's name, how often it ran, and how often that ended as it must not. */
    static void run(int millisecondsEach) {
        for (Supplier<Race> race : RACES) {
            var litmus = new Litmus();
            long deadline = System.nanoTime() + millisecondsEach * 1_000_000L;
            Stress.inThreads(2, thread -> litmus.race(race, thread == 0, deadline));
            System.out.println(race.get().getClass().getSimpleName() + " " + litmus.runs + " " + litmus.forbidden);
        }
        awaitWrites();
    }

    private void race(Supplier<Race> supplier, boolean isFirst, long deadline) {
        for (int meetings = 0; ; ) {
            if (isFirst) {
                batch = runs > 0 && System.nanoTime() - deadline > 0 ? null : new Race[BATCH];
                if (batch != null) Arrays.setAll(batch, _ -> supplier.get());
            }
            meet(arrivals, 2 * ++meetings);
            Race[] races = batch;
            if (races == null) return;
            for (Race race : races) {
                if (isFirst) race.first();
                else race.second();
            }
            meet(arrivals, 2 * ++meetings);
            if (isFirst) {
                runs += BATCH;
                forbidden += Arrays.stream(races).filter(Race::isForbidden).count();
            }
        }
    }

    /** Spinning lets the threads leave together. On a busy machine they then get on only while both have a processor. */
    static void meet(AtomicInteger arrivals, int expected) {
        arrivals.incrementAndGet();
        for (int spins = 0; arrivals.get() < expected; spins++) {
            if (spins > 10_000_000) Thread.yield();
        }
    }

    /** A read that was hoisted out of one of these loops would hang it. */
    private static void awaitWrites() {
        Race shared = new Control();
        var arrivals = new AtomicInteger();
        Stress.inThreads(4, thread -> {
            meet(arrivals, 4);
            switch (thread) {
                case 0 -> { while (shared.v == 0) continue; }
                case 1 -> { while ((int) X.getOpaque(shared) == 0) continue; }
                case 2 -> { while (true) synchronized (shared) { if (shared.y != 0) break; } }
                default -> {
                    LockSupport.parkNanos(20_000_000);
                    shared.v = 1;
                    X.setOpaque(shared, 1);
                    synchronized (shared) { shared.y = 1; }
                }
            }
        });
    }
}
