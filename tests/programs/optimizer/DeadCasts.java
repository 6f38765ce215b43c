/** Inlining can show that a cast will fail. What follows it must still compile. */
public class DeadCasts {
    static int first(Object array, boolean hasBytes, boolean skips) {
        return hasBytes ? 1 + (skips ? ((byte[]) array)[1] : ((byte[]) array)[0]) : ((String[]) array).length;
    }

    static double sum(String[] texts, int kind, double[] numbers) {
        Object array = texts;
        double total = 0;
        if (kind == 0) {
            int element = numbers.length > 3 ? ((byte[]) array)[0] : ((byte[]) array)[1];
            total = element * kind + element;
        }
        for (double number : numbers) total += number * 2;
        return total;
    }

    public static void main(String[] args) {
        for (int kind = 1; kind >= 0; kind--) {
            try {
                System.out.println(first(args, kind == 0, args.length > 0) + " " + sum(args, kind, new double[] {1, 2, 3, 4}));
            } catch (ClassCastException failure) {
                System.out.println(failure.getMessage());
            }
        }
    }
}
