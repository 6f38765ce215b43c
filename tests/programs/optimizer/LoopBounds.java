// Checks loops that fail midway, overlap or overflow: all the work before the fault is visible, and none after it.
import java.util.Arrays;

public class LoopBounds {
    static int progress;
    static int[] target;

    static void attempt(String label, int length, Runnable loop) {
        target = new int[length];
        Arrays.setAll(target, i -> i);
        progress = 0;
        String outcome = "done";
        try {
            loop.run();
        } catch (RuntimeException e) {
            outcome = e instanceof IndexOutOfBoundsException ? e.getMessage() : e.getClass().getSimpleName();
        }
        System.out.println(label + ": " + outcome + ", progress " + progress + ", hash " + Arrays.hashCode(target));
    }

    static void add(int[] to, int[] from, int start, int end) { for (int i = start; i < end; i++) to[i] += from[i]; }
    static void inclusive(int[] a, int end) { for (int i = 0; i <= end; i++) a[i] = ++progress; }
    static void downwards(int[] a, int start, int end) { for (int i = start; i >= end; i--) a[i] = ++progress; }
    static void shifted(int[] to, int[] from, int offset, int count) { for (int i = 0; i < count; i++) to[i + offset] = from[i] + 1; }
    static void strided(int[] a, int stride, int end) { for (int i = 1; i < end; i += stride) a[i] = --progress; }
    static void scaled(int[] a, int scale, int count) { for (int i = 0; i < count; i++) a[i * scale] = --progress; }
    static void divided(int[] a, int divisor, int count) { for (int i = 0; i < count; i++) { a[i] = -1; progress += 100 / divisor; } }
    static void masked(int[] a, int count) { for (int i = 0; i < count; i++) a[i & (a.length - 1)] += ++progress; }
    static void remainder(int[] a, int start) { for (int i = start; i > -9; i--) a[i % a.length] = ++progress; }
    static void copy(Object[] to, Object[] from) { for (int i = 0; i < from.length; i++) { to[i] = from[i]; progress++; } }

    // The loop's own test keeps the first access of each within bounds, but not the second.
    static void pastTheEnd(int[] a) { for (int i = 0; i < a.length; i++) { progress += a[i]; a[i + 1]++; } }
    static void beforeTheStart(int[] a) { for (int i = a.length - 1; i >= 0; i--) { progress += a[i]; a[i - 1]++; } }
    static void upToTheLength(int[] a) { for (int i = 1; i <= a.length; i++) { progress += a[i - 1]; a[i]++; } }
    static void downToMinusOne(int[] a) { for (int i = a.length - 2; i > -2; i--) { progress += a[i + 1]; a[i]++; } }
    static void otherArray(int[] a, int[] b) { for (int i = 0; i < a.length; i++) { progress += a[i]; b[i]++; } }
    static void beforeTheTest(int[] a) { for (int i = 0; a[i] >= 0 && i < a.length; i++) progress++; }
    static void wrapping(int[] a) { for (int i = 1; i < a.length; i += Integer.MAX_VALUE) progress += a[i]; }

    static void rows(int[][] grid, int width) {
        for (int[] row : grid) for (int x = 0; x < width; x++) progress += ++row[x];
    }

    static void shrinking() {
        for (int i = 0, length = target.length; i < length; i++) {
            target[i] = ++progress;
            if (i == 40) target = Arrays.copyOf(target, 50);
        }
    }

    static String reductions(int length) {
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (i * 37);
            chars[i] = (char) (bytes[i] >>> 3);
            floats[i] = i % 3 == 0 ? 1e7f / (i + 1) : 0.1f;
        }
        int signed = 0, unsigned = 0;
        short wrapped = 0;
        float ordered = 0;
        for (int i = 0; i < length; i++) { signed += bytes[i]; unsigned += chars[i]; wrapped += (short) (chars[i] * 3); }
        for (float f : floats) ordered += f;
        return signed + " " + unsigned + " " + wrapped + " " + ordered;
    }

    public static void main(String[] args) {
        attempt("past the end", 100, () -> pastTheEnd(target));
        attempt("before the start", 100, () -> beforeTheStart(target));
        attempt("up to the length", 100, () -> upToTheLength(target));
        attempt("down to minus one", 100, () -> downToMinusOne(target));
        attempt("another array", 100, () -> otherArray(target, new int[99]));
        attempt("before the test", 100, () -> beforeTheTest(target));
        attempt("wrapping around", 100, () -> wrapping(target));
        int[] ones = new int[77];
        Arrays.fill(ones, 1);
        attempt("fits", 77, () -> add(target, ones, 0, 77));
        attempt("short source", 100, () -> add(target, ones, 3, 100));
        attempt("short target", 35, () -> add(target, ones, 0, 77));
        attempt("negative start", 77, () -> add(target, ones, -1, 77));
        attempt("null, no iterations", 5, () -> add(target, null, 9, 9));
        attempt("null", 5, () -> add(target, null, 0, 5));
        attempt("inclusive", 64, () -> inclusive(target, 64));
        attempt("inclusive to the maximum", 65, () -> inclusive(target, Integer.MAX_VALUE));
        attempt("down past zero", 70, () -> downwards(target, 69, Integer.MIN_VALUE));
        attempt("down from the length", 70, () -> downwards(target, 70, 0));
        attempt("overlap", 100, () -> { target[0] = 500; shifted(target, target, 1, 99); });
        attempt("overlap past the end", 100, () -> { target[1] = 500; shifted(target, target, 3, 100); });
        attempt("offset at the maximum", 100, () -> shifted(target, ones, Integer.MAX_VALUE, 2));
        attempt("stride", 100, () -> strided(target, 7, 200));
        attempt("stride overflows", 100, () -> strided(target, Integer.MAX_VALUE, 100));
        attempt("scale overflows", 100, () -> scaled(target, 1 << 30, 5));
        attempt("invariant division", 10, () -> divided(target, 0, 10));
        attempt("invariant division, no iterations", 10, () -> divided(target, 0, 0));
        attempt("mask", 16, () -> masked(target, 100));
        attempt("mask of nothing", 0, () -> masked(target, 100));
        attempt("negative remainder", 10, () -> remainder(target, 25));
        attempt("store check", 0, () -> copy(new String[4], new Object[] {"a", null, 3, "d"}));
        attempt("ragged", 40, () -> rows(new int[][] {target, target, new int[20], target}, 40));
        attempt("missing row", 40, () -> rows(new int[][] {target, null}, 40));
        attempt("array replaced", 100, LoopBounds::shrinking);
        attempt("counter wraps", 0, () -> { for (int i = Integer.MAX_VALUE - 9; i > 0; i++) progress++; });
        attempt("byte counter wraps", 200, () -> { for (byte i = 0; i < target.length; i++) target[i] = --progress; });
        for (int length : new int[] {0, 1, 7, 33, 1000}) System.out.println("reductions " + length + ": " + reductions(length));
    }
}
