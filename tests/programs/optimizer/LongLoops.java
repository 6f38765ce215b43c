// Checks counted loops that run for many strips: each round happens once, and a collection need not wait for the last.
// collect-every: 4000000
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;

public class LongLoops {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    static int[] numbers = new int[200_003];
    static byte[] zeros;
    static int limit;

    static long upwards(int[] a, int from, int to) { long sum = 0; for (int i = from; i < to; i++) sum = sum * 3 + a[i & 1023] + i; return sum; }
    static long downwards(int[] a, int from, int to) { long sum = 0; for (int i = from; i > to; i--) sum = sum * 3 + a[i & 1023] + i; return sum; }
    static long inclusive(int[] a, int last) { long sum = 0; for (int i = 0; i <= last; i++) sum += a[i] ^ i; return sum; }
    static long backwards(int[] a) { long sum = 0; for (int i = a.length - 1; i >= 0; i--) sum = sum * 3 + a[i]; return sum; }
    static long strided(int[] a, int to) { long sum = 0; for (int i = 1; i < to; i += 7) sum = sum * 3 + a[i]; return sum; }
    static long testedLast(int[] a, int to) { int i = 0; do { a[i] += i; } while (++i < to); return i; }
    static long testedAmidst(int[] a, int to) { int i = 0; for (;; i++) { a[i]++; if (i >= to) break; a[i] *= 3; } return i; }
    static long searching(int[] a, int wanted) { int i = 0; while (a[i] != wanted) i++; return i; }
    static long shrinking(int[] a) { int i = 0; for (limit = a.length; i < limit; i++) limit -= a[i] & 1; return i; }
    static long wrapping(int[] a, int to) { long sum = 0; for (int i = MAX - 200_001; i < to; i += 2) { sum += a[i & 1023]; if (i == MIN + 200_000) break; } return sum; }
    static long brief(int[] a) { long sum = 0; for (int i = 0; i < 100; i++) sum += a[i]; return sum; }
    static long recovering(int[] a, int to) {
        long failures = 0;
        for (int i = 0; i < to; i++) try { a[i] /= i % 50_000; } catch (ArithmeticException e) { failures++; }
        return failures;
    }

    static void results() {
        int[] a = numbers;
        for (int i = 0; i < a.length; i++) a[i] = i * 31;
        System.out.println(upwards(a, -100_000, 100_000) + " " + upwards(a, MAX - 100_000, MAX) + " " + upwards(a, MAX, MAX) + " " + upwards(a, MIN, MIN + 70_000));
        System.out.println(downwards(a, 100_000, -100_000) + " " + downwards(a, MIN + 100_000, MIN) + " " + downwards(a, MAX, MAX - 70_000));
        for (int length = 1 << 12; length <= 1 << 16; length *= 2) {
            for (int to = length - 1; to <= length + 1; to++) System.out.print(inclusive(a, to) + upwards(a, 0, to) + testedLast(a, to) + " ");
            System.out.println();
        }
        System.out.println(backwards(a) + " " + strided(a, a.length) + " " + searching(a, a[190_000]) + " " + testedAmidst(a, 150_000));
        System.out.println(shrinking(a) + " " + brief(a) + " " + recovering(a, a.length) + " " + backwards(a));
        System.out.println(wrapping(a, MAX) + " " + wrapping(a, MAX - 1));
        try { inclusive(a, MAX); } catch (IndexOutOfBoundsException e) { System.out.println(e.getMessage()); }
    }

    // Each of these takes seconds, shows its round in the first element, and fails once a divisor is zero.
    static void masked(long[] t) { long s = 1; for (int i = 0; i < MAX - 1; i++) { s = s / t[1 + (i & 7)] * 6364136223846793005L + i; t[0] = i + 1; t[9] = s; } }
    static void falling(long[] t) { long s = 1; for (int i = MAX - 1; i > 0; i--) { s = s / t[1 + (i & 7)] * 6364136223846793005L + i; t[0] = MAX - i; t[9] = s; } }
    static void walking(long[] t) {
        byte[] bytes = zeros;
        long s = 1;
        for (int i = 0; bytes[i] == 0; i++) {
            long divisor = t[1 + (i & 7)];
            s = ((((s / divisor * 7 + i) / divisor * 7 + i) / divisor * 7 + i) / divisor * 7 + i) / divisor * 7;
            t[0] = i + 1 == bytes.length ? MAX - 1 : i + 1;
            t[9] = s;
        }
    }

    static void beside(String label, Consumer<long[]> loop) throws InterruptedException {
        long[] table = {0, 3, 4, 5, 6, 7, 8, 9, 10, 0};
        Thread worker = Thread.ofPlatform().uncaughtExceptionHandler((_, _) -> { }).start(() -> loop.accept(table));
        for (; table[0] == 0; VarHandle.fullFence()) Thread.sleep(1);
        System.gc();
        System.out.println(label + ", collected before the last round: " + (table[0] < MAX - 1));
        table[1] = 0;
        worker.join();
    }

    public static void main(String[] args) throws InterruptedException {
        results();
        beside("masked", LongLoops::masked);
        beside("falling", LongLoops::falling);
        zeros = new byte[100_000_000];
        beside("walking", LongLoops::walking);
    }
}
