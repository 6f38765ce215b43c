// Checks every way out of a for-each loop, over the list that the compiler guesses and over others.
import java.util.*;

public class ForEach {
    static int nested(List<List<Integer>> rows) {
        int sum = 0;
        outer:
        for (List<Integer> row : rows) {
            for (int cell : row) {
                if (cell == 2) continue;
                if (cell == 4) continue outer;
                if (cell == 6) break;
                if (cell == 8) break outer;
                sum = sum * 10 + cell;
            }
            sum = -sum;
        }
        return sum;
    }

    static String guarded(List<Integer> items) {
        String log = "";
        try {
            for (int item : items) {
                try {
                    log += 12 / item;
                    if (item == 3) return log + " returned";
                    if (item == 4) items.add(1);
                } catch (ArithmeticException e) {
                    log += "/";
                } finally {
                    log += ",";
                }
            }
        } catch (RuntimeException e) {
            return log + " " + e.getClass().getSimpleName() + " at " + e.getStackTrace()[0].getMethodName();
        }
        return log;
    }

    static List<Integer> make(int kind, Integer... items) {
        List<Integer> list = Arrays.asList(items);
        return switch (kind) {
            case 0 -> new ArrayList<>(list);
            case 1 -> new LinkedList<>(list);
            default -> new ArrayList<>(list) { @Override public Iterator<Integer> iterator() { return reversed().iterator(); } };
        };
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < 3; kind++) {
            List<List<Integer>> rows = List.of(make(kind, 1, 2, 3), make(0, 5, 4, 5), make(kind), make(1, 7, 6, 7), make(kind, 9, 8, 9));
            System.out.println(nested(rows) + " " + nested(new ArrayList<>(rows)));
            System.out.println(guarded(make(kind, 1, 0, 2)) + " | " + guarded(make(kind, 1, 3, 2)));
            System.out.println(guarded(make(kind, 1, 4, 2)) + " | " + guarded(make(kind, 1, null)));
        }
        System.out.println(guarded(null));
    }
}
