// Checks loops that are translated round by round, and short arrays that need no memory, each beside one that is not so.
import java.lang.reflect.Array;
import java.util.function.IntFunction;

public class ShortLoops {
    static Object escaped;

    static int sum(int... numbers) {
        int sum = 0;
        for (int number : numbers) sum = sum * 10 + number;
        return sum;
    }

    static int firstNull(Object... objects) {
        for (int i = 0; i < objects.length; i++) if (objects[i] == null) return i;
        return -1;
    }

    /** The header promises three rounds. */
    static int skipsAbout(int steps) {
        int rounds = 0;
        for (int i = 0; i < 3; i++) {
            if (++rounds < steps) i--;
        }
        return rounds;
    }

    static int neverAdvances(int steps) {
        int i = 0;
        while (i < 2) if (--steps < 0) break;
        return steps;
    }

    static int nestedWithHandler(int divisor) {
        int total = 0;
        for (int i = 0; i < 2; i++) {
            for (int j = 0; j < 3; j++) {
                try {
                    if (j == divisor) continue;
                    total += 60 / (divisor - i);
                } catch (ArithmeticException e) {
                    total += 1000;
                }
            }
        }
        return total;
    }

    static Object elements(int choice) {
        byte[] bytes = {(byte) (choice * 100), 0};
        boolean[] truths = new boolean[2];
        truths[0] = choice > 1;
        long[] longs = {1, 2};
        if (choice == 2) longs[1] = 5;
        return bytes[0] + " " + bytes[1] + " " + truths[0] + " " + truths[1] + " " + longs[1];
    }

    static Object misuses(int choice) {
        Object[] strings = new String[2];
        int[] numbers = {4, 5};
        switch (choice) {
            case 0 -> strings[0] = 1;
            case 1 -> numbers[2] = 1;
            case 2 -> numbers[choice - 1] = 6;
            default -> escaped = numbers;
        }
        return numbers[1] + " " + strings[1];
    }

    static Object reflected(int choice) {
        Object array = choice == 0 ? Array.newInstance(String.class, -1) : Array.newInstance(int[].class, 2);
        return array.getClass().getName() + " " + Array.getLength(array);
    }

    static void check(String what, IntFunction<Object> function) {
        Object[] results = new Object[4];
        for (int i = 0; i < 400; i++) {
            try {
                results[i % 4] = function.apply(i % 4);
            } catch (RuntimeException e) {
                results[i % 4] = e;
            }
        }
        System.out.println(what + ": " + java.util.List.of(results));
    }

    public static void main(String[] args) {
        check("variable arity", i -> sum() + " " + sum(i) + " " + sum(i, 2, 3) + " " + sum(1, 2, i, 4, 5, 6));
        check("leaving early", i -> firstNull(i == 1 ? null : "a", i == 2 ? null : "b", "c"));
        check("a counter that goes back", i -> skipsAbout(i * 9));
        check("one that stays", i -> neverAdvances(i * 9));
        check("nested, with a handler", ShortLoops::nestedWithHandler);
        check("elements", ShortLoops::elements);
        check("misuses", ShortLoops::misuses);
        check("reflected", ShortLoops::reflected);
    }
}
