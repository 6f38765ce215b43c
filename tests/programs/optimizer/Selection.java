// Checks operations that become part of one machine instruction, or several of them, beside near misses that must not.
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.function.LongUnaryOperator;

public class Selection {
    static volatile long[] samples = {0, 1, -1, 2, 6, 7, -7, 127, 128, -128, 255, 641, 65_535, 1_000_000_006, -1_000_000_007,
            Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, 0x1234_5678_9abc_def0L, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};

    byte narrow;
    char wide;
    int count, other;
    long total;
    double weight;
    Selection next;

    static long mix(long... values) { return Arrays.hashCode(values); }

    static long divideInt(int x) {
        return mix(x / 3, x % 3, x / -5, x % -5, x / 7, x / 10, x / 641, x / 1024, x % 1024, x / (1 << 30), x / ((1 << 30) + 1),
                x / 1_000_000_007, x % 1_000_000_007, x / Integer.MAX_VALUE, x % Integer.MAX_VALUE, x / -Integer.MAX_VALUE, x / 1, x % 1);
    }

    static long divideLong(long x) {
        return mix(x / 2, x / 3, x % 3, x / -7, x % -7, x / 1000, x / (1L << 32), x % (1L << 32), x / ((1L << 62) + 1),
                x / 1_000_000_007, x % 1_000_000_007, x / Long.MAX_VALUE, x % -Long.MAX_VALUE, x % Long.MIN_VALUE);
    }

    static long rotateInt(int x) {
        int shifted = x << 9;
        return mix(x << 5 | x >>> 27, x >>> 5 | x << -5, x << 5 | x >>> 26, x << 5 | x >> 27, x << 5 | ~x >>> 27, shifted | x >>> 23, shifted);
    }

    static long rotateLong(long x) { return mix(x << 5 | x >>> 59, x << 5 | x >>> 27, x >>> 33 | x << 31, (int) (x >>> 32), (int) (x >>> 31)); }

    static long testBits(long x) {
        return ((x & 64) == 0 ? 1 : 0) + ((x & 128) == 0 ? 2 : 0) + (((int) x & -256) == 0 ? 4 : 0) + ((x & 1L << 40) == 0 ? 8 : 0)
                + ((x & x >> 3) == 0 ? 16 : 0) + ((x & 3) == 1 ? 32 : 0) + (x & 0xffff_ffffL) + Long.bitCount(x) + Long.reverseBytes(x);
    }

    int compareInMemory(Selection that) {
        return (narrow == 127 ? 1 : 0) + (narrow == -128 ? 2 : 0) + (narrow == 255 ? 4 : 0) + (wide == 127 ? 8 : 0) + (wide == 65_535 ? 16 : 0)
                + (narrow < 7 ? 32 : 0) + (7 < count ? 64 : 0) + (that.total <= total ? 128 : 0) + (next == null ? 256 : 0)
                + (total == 1L << 32 ? 512 : 0) + (weight < 6.5 ? 1024 : 0);
    }

    long updateInMemory(Selection that, int amount) {
        count += amount;
        total -= 1L << 33;
        other = count + 1;
        that.count = count - amount;
        other = amount - other;
        int before = count++;
        // The load must stay before the store, which may be to the same field.
        int earlier = other;
        that.other = 5;
        return before + 31L * (amount + earlier) + total;
    }

    /** The arithmetic comes between the check for null and the access that stands in for it. */
    static void storeAfterArithmetic(Selection target, int x) { target.count = target.other * 3 + (x << 2); }

    static long inFields(long x) {
        Selection one = new Selection(), two = x % 2 == 0 ? one : new Selection();
        one.narrow = (byte) x;
        one.wide = (char) x;
        one.count = (int) x;
        one.total = x;
        one.weight = x;
        one.next = x < 0 ? null : two;
        escaped = one;
        long result = mix(one.compareInMemory(two), one.updateInMemory(two, (int) x), one.count, two.count, two.other);
        try {
            storeAfterArithmetic(one.next, (int) x);
            return result + two.count;
        } catch (NullPointerException e) {
            return result + e.getStackTrace()[0].getMethodName().hashCode();
        }
    }

    static volatile Object escaped;

    static void ofInts(String label, IntToLongFunction function) { show(label, x -> function.applyAsLong((int) x)); }

    static void show(String label, LongUnaryOperator function) {
        System.out.println(label + ": " + Arrays.toString(Arrays.stream(samples).map(function).toArray()));
    }

    public static void main(String[] args) {
        ofInts("int division", Selection::divideInt);
        show("long division", Selection::divideLong);
        ofInts("int rotation", Selection::rotateInt);
        show("long rotation", Selection::rotateLong);
        show("bits", Selection::testBits);
        show("fields", Selection::inFields);
    }
}
