// Checks the ways into and out of a loop that is compiled while its method runs. Each method is called once, and does
// something new long after its loop has become hot.
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicLong;

public class HotLoops {
    static final int ROUNDS = 40_000;
    static final Object LOCK = new Object();

    record Pair(int left, Object right) {}

    static String everyKind(int i, long l, float f, double d, String text) {
        Object untouched = text;
        for (int round = 0; round < ROUNDS; round++) {
            i = i * 31 + round;
            l = l * 131 + i;
            f = f / 2 + (i & 7);
            d = d / 3 + f;
            if (round % 10_000 == 9_999) text += round;
        }
        return i + " " + l + " " + f + " " + d + " " + text + " " + untouched;
    }

    static long nested() {
        long sum = 0;
        outer:
        for (int i = 0; ; i++) {
            for (int j = 0; j < 50; j++) {
                if (i == 900) break outer;
                if (i > 600 && j == i % 50) continue outer;
                sum += i ^ j;
            }
            sum = sum * 3 % 1_000_003;
        }
        for (int i = 0; i < ROUNDS; i++) sum += i;
        return sum;
    }

    /** The branch that is new is taken with an object under construction and a long on the stack. */
    static Object operandsOnTheStack() {
        Object last = null;
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            last = new Pair(i, i < ROUNDS - 500 ? "early" : "late");
            sum = sum * 7 + (i > ROUNDS - 200 ? i : 1);
        }
        return last + " " + sum;
    }

    record Mixed(long wide, String text, double real, int sum) {}

    /** The loop itself runs above such operands. */
    static Object withinAnExpression(int seed) {
        return new Mixed(seed * 3L, "text" + seed, seed / 2.0, seed + switch (seed) {
            default -> {
                int sum = 0;
                for (int i = 0; i < ROUNDS; i++) sum += i < ROUNDS - 500 ? new int[i & 63].length : -i;
                yield sum;
            }
        });
    }

    static String caughtOutside(int[] numbers) {
        int i = 0;
        long sum = 0;
        try {
            try {
                for (; ; i++) sum += numbers[i] + i;
            } finally {
                sum = -sum;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return i + " " + sum + " " + e.getStackTrace()[0];
        }
    }

    static long caughtInside() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            try {
                sum += 1000 / (i < ROUNDS - 1000 ? 7 : i % 3);
            } catch (ArithmeticException e) {
                sum ^= i;
            }
        }
        return sum;
    }

    static int returnsWithALock() {
        for (int i = 0; ; i++) {
            synchronized (LOCK) {
                if (i == ROUNDS) return Thread.holdsLock(LOCK) ? i : -1;
            }
        }
    }

    static synchronized void throwsFromSynchronized() {
        for (int i = 0; ; i++) check(i);
    }

    static void check(int i) {
        if (i == ROUNDS) throw new IllegalStateException("round " + i);
    }

    static String walks() {
        String frames = "";
        for (int i = 0; i < ROUNDS; i++) {
            if (i % 100 == 0) frames = StackWalker.getInstance().walk(all -> all.toList().toString());
        }
        return frames;
    }

    /** The local is dead only once the loop has replaced it. */
    static boolean letsGo() {
        Object held = new Object();
        WeakReference<Object> first = new WeakReference<>(held);
        boolean isCleared = false;
        for (int i = 1; i <= ROUNDS; i++) {
            if (i > ROUNDS / 2) held = LOCK;
            if (i % 4000 == 0) System.gc();
            isCleared = first.get() == null;
        }
        return isCleared && held == LOCK;
    }

    static long yields() throws InterruptedException {
        AtomicLong total = new AtomicLong();
        Thread[] threads = new Thread[3];
        for (int t = 0; t < threads.length; t++) {
            threads[t] = Thread.startVirtualThread(() -> {
                int[] box = {0};
                for (int i = 0; i < ROUNDS; i++) {
                    box = new int[] {box[0] + i};
                    if (i % 64 == 0) Thread.yield();
                }
                total.addAndGet(box[0]);
            });
        }
        for (Thread thread : threads) thread.join();
        return total.get();
    }

    static class Initialising {
        static long sum;

        static {
            for (int i = 0; i < ROUNDS; i++) add(i);
        }

        static void add(int amount) {
            sum += amount;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("every kind of local: " + everyKind(1, 2, 3, 4, "text"));
        System.out.println("nested, and one after another: " + nested());
        System.out.println("operands on the stack: " + operandsOnTheStack());
        System.out.println("within an expression: " + withinAnExpression(5));
        System.out.println("caught outside: " + caughtOutside(new int[ROUNDS]));
        System.out.println("caught inside: " + caughtInside());
        System.out.println("returns with a lock: " + returnsWithALock() + " " + Thread.holdsLock(LOCK));
        try {
            throwsFromSynchronized();
        } catch (IllegalStateException e) {
            System.out.println("throws: " + java.util.List.of(e.getStackTrace()) + " " + Thread.holdsLock(HotLoops.class));
        }
        System.out.println("walks: " + walks());
        System.out.println("lets go: " + letsGo());
        System.out.println("yields: " + yields());
        System.out.println("in an initialiser: " + Initialising.sum);
    }
}
