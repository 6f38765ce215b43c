// Checks boxes whose values the compiler knows: they hold those, and keep their identity.
public class KnownBoxes {
    static Object kept;

    static long unbox(Object box) {
        return box instanceof Integer i ? i : box instanceof Long l ? l : box instanceof Byte b ? b
                : box instanceof Float f ? Float.floatToRawIntBits(f) : Double.doubleToRawLongBits((Double) box);
    }

    static String round(int number, double real) {
        Integer one = number, other = number, parsed = Integer.valueOf("" + (number + 1));
        Object either = number % 2 == 0 ? one : (Object) (long) -number;
        kept = one;
        return unbox(one) + " " + unbox(parsed) + " " + unbox(either) + " " + unbox((byte) number) + " " + unbox((long) number << 33) + " "
                + unbox((float) real) + " " + unbox(real) + " " + (one == other) + " " + (kept == one);
    }

    public static void main(String[] args) {
        int[] numbers = {-129, -128, 0, 127, 128, Integer.MIN_VALUE};
        double[] reals = {-0.0, Double.NaN, 1e300, 0.1, -1, Double.MIN_VALUE};
        for (int i = 0; i < 600; i++) {
            String line = round(numbers[i % 6], reals[i % 6]);
            if (i >= 594) System.out.println(line);
        }
    }
}
