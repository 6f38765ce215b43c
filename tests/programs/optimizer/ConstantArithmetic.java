// Checks edge arithmetic where the optimiser knows one operand or both. They are locals, so javac folds none of it.
import java.util.Arrays;

public class ConstantArithmetic {
    static volatile int[] ints = {0, 1, -1, 7, -7, 255, -32769, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static volatile long[] longs = {0, 1, -1, -7, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    static volatile double[] doubles = {0.0, -0.0, 0.1, -2.5, 3e9, -1e19, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0.0, Double.NaN};

    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.toString(values)); }

    static void bothKnown() {
        int min = Integer.MIN_VALUE, max = Integer.MAX_VALUE, minusOne = -1, zero = 0, seven = 7, n32 = 32, n65 = 65;
        long longMin = Long.MIN_VALUE, longMax = Long.MAX_VALUE, longOne = 1, halfway = 0x4000_0040_0000_0001L;
        show("overflow", max + 1, min - 1, -min, max * max, longMax + 1, -longMin, longMax * longMax, Math.abs(min));
        show("division", min / minusOne, min % minusOne, longMin / minusOne, longMin % minusOne, -seven / 2, -seven % 2, seven % -2);
        show("shifts", seven << n32, seven << n65, seven << minusOne, min >> n32, min >>> minusOne, minusOne >>> n65,
                longOne << n32, longOne << n65, longMin >> minusOne, longMin >>> minusOne, seven << longMax);
        show("narrowing", (byte) max, (short) max, (int) (char) minusOne, (int) longMax, (long) min, (float) max, (float) halfway, (double) longMax);
        double nan = Double.NaN, infinity = Double.POSITIVE_INFINITY, nought = 0, huge = 1e300, tenth = 0.1;
        float floatNan = Float.NaN, big = 1 << 24, floatTenth = 0.1f;
        show("saturation", (int) nan, (long) nan, (int) huge, (int) -huge, (long) infinity, (long) -huge, (int) floatNan,
                (byte) huge, (short) -huge, (int) (char) huge, (float) huge, (float) (1 / huge), (int) -tenth);
        show("zeros", -nought, nought - nought, -nought + nought, -nought - nought, nought * -1, 1 / -nought, nought / nought,
                Math.min(nought, -nought), Math.max(-nought, nought), Math.abs(-nought), Math.sqrt(-nought), nought == -nought);
        show("NaN", nan == nan, nan != nan, nan < 1, nan >= 1, !(nan > 1), floatNan <= 1, floatNan > 1, Math.max(nan, 1), Math.min(1, floatNan));
        show("remainder", -5.5 % (tenth * 20), huge % 7, tenth % nought, infinity % 2, tenth % infinity, -nought % 3, big % floatTenth);
        show("rounding", big + 1 + 1, tenth * 10 - 1, Math.fma(tenth, 10, -1), floatTenth * floatTenth, (double) floatTenth, huge * huge / huge);
        try { show("unreachable", seven / zero); } catch (ArithmeticException e) { show("int", e.getMessage()); }
        try { show("unreachable", zero % zero); } catch (ArithmeticException e) { show("zero", e.getMessage()); }
        try { long unused = longOne / zero; } catch (ArithmeticException e) { show("unused long", e.getMessage()); }
    }

    static void oneKnown(int x) {
        show("int " + x, x / -1, x % -1, x / 2, x % 2, x / -8, x % -8, x / 7, x % 7, x / Integer.MIN_VALUE, x % Integer.MIN_VALUE,
                x * 2 / 2, x + 1 > x, x - 1 < x, -x < 0, Math.abs(x) >= 0, x << 32, x >> 33, x >>> -1, x << 24 >> 24, 1 << x, 1L << x,
                (int) (float) x, (long) (x + 1), (byte) x >>> 4, (int) (char) (byte) x);
        show("  library", Integer.numberOfLeadingZeros(x), Integer.numberOfTrailingZeros(x), Integer.bitCount(x), Integer.reverse(x),
                Integer.reverseBytes(x), Integer.rotateLeft(x, 35), Integer.divideUnsigned(x, 7), Integer.remainderUnsigned(x, -2),
                Integer.compareUnsigned(x, 7), Math.floorDiv(x, -2), Math.floorMod(x, 8), Math.min(x, 0), Short.reverseBytes((short) x));
        try { show("  exact", x / x, 0 / x, Math.addExact(x, 1), Math.negateExact(x)); } catch (ArithmeticException e) { show("  exact", e.getMessage()); }
    }

    static void oneKnown(long x) {
        show("long " + x, x / -1, x % -1, x / 4, x % 4, x / 10, x / Long.MIN_VALUE, x * 2 / 2, x + 1 > x, x << 64, x >>> 65, x >> -1,
                (long) (int) x, (long) (double) x, (float) x, Long.compare(x, 0), Long.numberOfLeadingZeros(x), Long.numberOfTrailingZeros(x),
                Math.multiplyHigh(x, -3), Math.unsignedMultiplyHigh(x, -3), Long.divideUnsigned(x, 10), Long.rotateRight(x, 1));
        try { show("  exact", Math.multiplyExact(x, -1L), Math.toIntExact(x)); } catch (ArithmeticException e) { show("  exact", e.getMessage()); }
    }

    static void oneKnown(double x) {
        float f = (float) x;
        show("double " + x, x + 0.0, x - 0.0, 0.0 - x, x * 0.0, x - x, x / x, x / 10, x * 2 / 2, x + 1e16 - 1e16, x % 1, x * x - 0.01,
                x == x, x < 0, !(x >= 0), x > 0 ? x : 0.0, (int) x, (long) x, (int) f, (long) f, (double) f, f * 0.1f + 1);
        show("  library", Math.min(x, 0.0), Math.max(x, -0.0), Math.max(f, 0f), Math.floor(x), Math.ceil(x), Math.rint(x), Math.round(x),
                Math.signum(x), Math.copySign(1, x == x ? x : 1), Math.sqrt(x), Double.doubleToLongBits(x - x), Float.floatToIntBits(f),
                Double.compare(x, 0.0), Float.floatToFloat16(f == f ? f : 1));
    }

    public static void main(String[] args) {
        bothKnown();
        for (int x : ints) oneKnown(x);
        for (long x : longs) oneKnown(x);
        for (double x : doubles) oneKnown(x);
    }
}
