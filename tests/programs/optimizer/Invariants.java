// What leaves a loop must not run, throw or go stale where the loop would not have.

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.function.IntSupplier;

public class Invariants {
    static class Box {
        int number = 3;
        int[] items = {1, 2, 3, 4, 5};
    }

    static class Late {
        static int step = 7;

        static {
            System.out.println("initialised in round " + rounds);
        }
    }

    static int rounds;
    static boolean isDone;

    static void show(String name, IntSupplier action) {
        rounds = 0;
        try {
            System.out.println(name + ": " + action.getAsInt() + " after " + rounds);
        } catch (RuntimeException e) {
            System.out.println(name + ": " + e.getClass().getName() + " after " + rounds);
        }
    }

    static int field(Box box, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            rounds++;
            sum += box.number;
        }
        return sum;
    }

    static int cast(Object box, int count, int from) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            rounds++;
            if (i >= from) {
                sum += ((Box) box).number;
            }
        }
        return sum;
    }

    static int quotient(int dividend, int divisor, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            rounds++;
            sum += dividend / divisor + dividend % 10;
        }
        return sum;
    }

    static int overwritten(Box read, Box written) {
        int sum = 0;
        for (int i = 0; i < read.items.length; i++) {
            sum += read.number * read.items[i];
            written.number++;
            if (i == 1) {
                written.items = new int[] {9, 9, 9};
            }
        }
        return sum;
    }

    static int caught(Box box, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            try {
                sum += box.number;
            } catch (NullPointerException e) {
                rounds++;
            }
        }
        return sum;
    }

    static int initialising(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            rounds++;
            sum += Late.step;
        }
        return sum;
    }

    static int indexed(List<Integer> list, boolean grows) {
        int sum = 0;
        for (int i = 0; i < list.size(); i++) {
            rounds++;
            sum += list.get(i);
            if (grows && sum < 20) {
                list.add(sum);
            }
        }
        return sum;
    }

    static int spaces(String text, int count) {
        int spaces = 0;
        for (int i = 0; i < count; i++) {
            rounds++;
            spaces += text.charAt(i) == ' ' ? 1 : 0;
        }
        return spaces;
    }

    static int upwards(int[] target, int[] source, int from, int to) {
        for (int i = from; i < to; i++) {
            rounds++;
            target[i] = source[i + 1] - source[i - 1];
        }
        return Arrays.hashCode(target);
    }

    static int downwards(int[] array, int from, int to) {
        int sum = 0;
        for (int i = from; i >= to; i--) {
            rounds++;
            sum = sum * 3 + array[i];
        }
        return sum;
    }

    static int inclusive(int[] array, int from, int to) {
        int sum = 0;
        for (int i = from; i <= to; i++) {
            rounds++;
            sum += array[i];
        }
        return sum;
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int count : new int[] {0, 1, 4}) {
            show("field", () -> field(new Box(), count));
            show("field of null", () -> field(null, count));
            show("cast", () -> cast(new Box(), count, 2));
            show("bad cast", () -> cast("text", count, 2));
            show("quotient", () -> quotient(Integer.MIN_VALUE, -1, count));
            show("by zero", () -> quotient(5, 0, count));
            show("caught", () -> caught(new Box(), count) + caught(null, count));
            show("initialising", () -> initialising(count));
        }
        for (boolean grows : new boolean[] {false, true}) {
            show("array list", () -> indexed(new ArrayList<>(List.of(1, 2, 3)), grows));
            show("linked list", () -> indexed(new LinkedList<>(List.of(1, 2, 3)), grows));
        }
        for (String text : new String[] {"a b c", "\u03b1 \u03b2 \u03b3", "a b", "\u03b1 \u03b2"}) {
            show("spaces", () -> spaces(text, 5));
        }
        Box box = new Box();
        show("apart", () -> overwritten(box, new Box()));
        show("overwritten", () -> overwritten(box, box));

        int[] squares = {0, 1, 4, 9, 16, 25, 36};
        int least = Integer.MIN_VALUE, most = Integer.MAX_VALUE;
        for (int[] ends : new int[][] {{1, 5}, {0, 5}, {1, 6}, {1, 7}, {-1, 6}, {5, 2}, {3, most}, {least, 3}, {most, least}}) {
            String name = Arrays.toString(ends);
            show("upwards " + name, () -> upwards(new int[5], squares, ends[0], ends[1]));
            show("upwards further " + name, () -> upwards(new int[9], squares, ends[0], ends[1]));
            show("downwards " + name, () -> downwards(squares, ends[1], ends[0]));
            show("inclusive " + name, () -> inclusive(squares, ends[0], ends[1]));
        }

        // A loop that only waits keeps reading its flag.
        Thread setter = new Thread(() -> isDone = true);
        isDone = false;
        setter.start();
        while (!isDone) {
            Thread.onSpinWait();
        }
        setter.join();
        System.out.println("done");
    }
}
