// Keeps more ints, doubles and references alive than there are registers, round loops that allocate, lock, test types
// and sometimes call or throw. The usual build gets the inline forms of those operations, and the sparing one the
// compact forms outside loops.
// collect-every: 2048
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;

public class Pressure {
    record Box(int value) implements Comparable<Box> {
        public int compareTo(Box other) { return value - other.value; }
    }

    static class D1 { } static class D2 extends D1 { } static class D3 extends D2 { } static class D4 extends D3 { }
    static class D5 extends D4 { } static class D6 extends D5 { } static class D7 extends D6 { } static class D8 extends D7 { }
    static class D9 extends D8 implements RandomAccess { }

    static volatile Object escaped;
    static volatile Object[] things = {null, "text", new Box(1), new D1(), new D7(), new D8(), new D9(), new ArrayList<>(), new int[0],
            new Object[0], new String[0], new D9[0], new int[0][], new String[0][]};

    static Box box(int value) {
        Box box = new Box(value);
        escaped = box;
        return box;
    }

    static double rarely(int round) {
        if (round == 150) throw new IllegalStateException();
        return String.valueOf(round).length();
    }

    static String rotate(int rounds) {
        Box a = box(1), b = box(2), c = box(3), d = box(4), e = box(5), f = box(6), g = box(7), fixed = box(8);
        int i = 1, j = 2, k = 3, l = 4, m = 5, n = 6, o = 7, p = 8;
        double q = 1, r = 2, s = 3, t = 4, u = 5, v = 6, w = 7, x = 8, y = 9, z = 10, qq = 11, rr = 12, ss = 13, tt = 14, uu = 15;
        float vv = 16, ww = 17;
        for (int round = 0; round < rounds; round++) {
            Box first = a;
            a = b; b = c; c = d; d = e; e = f; f = g; g = new Box(first.value * 31 + fixed.value + i);
            int oldest = i;
            i = j; j = k; k = l; l = m; m = n; n = o; o = p; p = (oldest << round) + a.value / (round + 1);
            double eldest = q;
            q = r; r = s; s = t; t = u; u = v; v = w; w = x; x = y; y = z; z = qq; qq = rr; rr = ss; ss = tt; tt = uu;
            uu = eldest / 3 + vv;
            float swapped = vv;
            vv = ww; ww = swapped;
            synchronized (c) {
                k += (int) t;
            }
            if (round % 50 == 0) {
                try {
                    s += rarely(round) % 2;
                } catch (IllegalStateException thrown) {
                    m += d.value;
                    v = -v;
                }
            }
        }
        return List.of(a, b, c, d, e, f, g, fixed) + Arrays.toString(new int[] {i, j, k, l, m, n, o, p})
                + Arrays.toString(new double[] {q, r, s, t, u, v, w, x, y, z, qq, rr, ss, tt, uu, vv, ww});
    }

    /** The doubles live across every shared routine. */
    static double straight(double x, Object[] array, Object element) {
        double half = x / 2, third = x / 3;
        escaped = new int[(int) x];
        synchronized (array) {
            escaped = new Box(element instanceof String[] ? 1 : 2);
        }
        try {
            array[0] = element;
        } catch (ArrayStoreException e) {
            half = -half;
        }
        escaped = D9.class;
        return half + third;
    }

    static String kinds(Object it) {
        boolean[] answers = {it instanceof D1, it instanceof D7, it instanceof D8, it instanceof D9, it instanceof RandomAccess,
                it instanceof Serializable, it instanceof Object[], it instanceof Comparable<?>[], it instanceof D8[], it instanceof Object[][]};
        var text = new StringBuilder();
        for (boolean answer : answers) text.append(answer ? 'y' : '-');
        text.append(' ');
        for (Object other : things) text.append(other != null && other.getClass().isInstance(it) ? 'y' : '-');
        try { escaped = (RandomAccess) it; } catch (ClassCastException e) { text.append(" no interface"); }
        try { escaped = (CharSequence[]) it; } catch (ClassCastException e) { text.append(" no array"); }
        return text.toString();
    }

    public static void main(String[] args) {
        System.out.println(rotate(0));
        System.out.println(rotate(2000));
        Object[][] arrays = {new Object[1], new D1[1], new D8[1], new RandomAccess[1], new Cloneable[1], new Object[1][], new int[1][]};
        for (Object thing : things) {
            System.out.print(kinds(thing));
            for (Object[] array : arrays) System.out.print(" " + straight(6, array, thing));
            System.out.println();
        }
        try { straight(-1, arrays[0], null); } catch (NegativeArraySizeException e) { System.out.println(e); }
    }
}
