import java.util.concurrent.Semaphore;

/** The objects that generated programs allocate, call and cast, and what they ask of threads and of the collector. */
public class Shapes {
    /** Collections take most of a run's time, so each method gets few. */
    public static int collectionsLeft;

    public interface Measured {
        default int measure(int scale) {
            return scale * 3;
        }
    }

    public static class Base implements Measured {
        public static int counter;
        public static long total;
        public static Base kept;

        public int number;
        public long wide;
        public double real;
        public byte narrow;
        public Base next;

        public Base(int number) {
            this.number = number;
        }

        public int apply(int value) {
            return value + number;
        }
    }

    public static class Counting extends Base {
        public Counting(int number) {
            super(number ^ 5);
        }

        @Override
        public int apply(int value) {
            return number += value + counter++;
        }
    }

    public static class Dividing extends Base {
        public Dividing(int number) {
            super(number & 3);
        }

        @Override
        public int measure(int scale) {
            return scale / number;
        }
    }

    public static final class Keeping extends Counting {
        public Keeping(int number) {
            super(number);
            next = kept;
        }

        @Override
        public synchronized int apply(int value) {
            kept = this;
            next = null;
            return super.apply(value) >> 1;
        }
    }

    public static boolean mayCollect() {
        return collectionsLeft-- > 0;
    }

    public static void runVirtually(Runnable task) throws InterruptedException {
        Thread.ofVirtual().start(task).join();
    }

    /** Has another thread hold the lock until this one is blocked on it. */
    public static void contend(Object lock) {
        if (lock == null || Thread.holdsLock(lock)) return;
        Thread caller = Thread.currentThread();
        var held = new Semaphore(0);
        Thread.ofVirtual().start(() -> {
            synchronized (lock) {
                held.release();
                while (caller.getState() != Thread.State.BLOCKED) Thread.yield();
            }
        });
        held.acquireUninterruptibly();
    }

    public static long mix(long hash, long value) {
        return Long.rotateLeft(hash, 7) * 31 + value;
    }

    public static long hash(Base object) {
        if (object == null) return -1;
        return mix(mix(mix(object.number, object.wide), Double.doubleToLongBits(object.real)), object.narrow);
    }
}
