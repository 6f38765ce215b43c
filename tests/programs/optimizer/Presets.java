// Checks classes whose initialisers only fill in tables, and some that merely look as if they did.
import java.util.*;

public class Presets {
    static class Tables {
        static final byte[] BYTES = {-1, 2, 127};
        static final char[] CHARS = {'a', '\uffff'};
        static final long[] LONGS = {Long.MIN_VALUE, 1L << 40};
        static final double[][] GRID = {{1.5, -0.0}, null, {Double.NaN}};
        static final boolean[] FLAGS = {true, false};
        static final String[] NAMES = {"one", null, "\u20ac"};
        static final Object[] MIXED = {"one", BYTES, new int[2]};
        static final byte[] SAME = BYTES;
        static final int CONSTANT = 42;
        static final short LATE;
        static int counter = 7;
        static Object holder;
        static { LATE = -5; }
    }

    static class Loud { static { System.out.println("Loud is initialised"); } }
    static class AfterLoud extends Loud { static int[] table = {1}; }
    static class OutOfBounds { static int[] table = new int[1]; static { table[1] = 1; } }
    static class WrongElement { static Object[] table = new String[1]; static { table[0] = new int[0]; } }
    static class Negative { static int[] table = new int[-1]; }

    static String outcome(Runnable action) {
        try { action.run(); return "fine"; } catch (Error e) { return e + " " + e.getCause().getClass(); }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(Arrays.deepToString(new Object[] {Tables.BYTES, Tables.LONGS, Tables.GRID, Tables.FLAGS, Tables.MIXED}));
        System.out.println((int) Tables.CHARS[1] + " " + (int) Tables.NAMES[2].charAt(0) + " " + Tables.LATE + " " + ++Tables.counter);
        System.out.println((Tables.SAME == Tables.MIXED[1]) + " " + (Tables.NAMES[0] == "one") + " " + Tables.class.getDeclaredField("CONSTANT").get(null));

        // Young objects that only the tables keep.
        Tables.MIXED[0] = new StringBuilder("young");
        Tables.holder = new ArrayList<>(List.of(1));
        for (int i = 0; i < 100_000; i++) Tables.GRID[1] = new double[] {i};
        System.gc();
        System.out.println(Tables.MIXED[0] + " " + Tables.holder + " " + Tables.GRID[1][0]);

        System.out.println("before");
        System.out.println(AfterLoud.table[0]);
        System.out.println(outcome(() -> OutOfBounds.table.clone()));
        System.out.println(outcome(() -> WrongElement.table.clone()));
        System.out.println(outcome(() -> Negative.table.clone()));
    }
}
