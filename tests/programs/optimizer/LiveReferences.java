// Checks that references survive a moving collection wherever compiled code keeps them: across calls, loops and handlers.
import java.util.Arrays;

public class LiveReferences {
    static final class Cell {
        int value;
        Cell next;

        Cell(int value, Cell next) { this.value = value; this.next = next; }
        @Override public String toString() { return next == null ? "" + value : value + ">" + next; }
    }

    static volatile Object sink;
    static final Cell CONSTANT = new Cell(-1, null);

    static int churn(int value) {
        sink = new byte[600];
        return value;
    }

    static Cell fresh(int value) {
        Cell cell = new Cell(value, null);
        sink = cell;
        return cell;
    }

    static String moreThanRegisters() {
        Cell a = fresh(1), b = fresh(2), c = fresh(3), d = fresh(4), e = fresh(5), f = fresh(6), g = fresh(7), h = fresh(8), i = fresh(9),
                j = fresh(10), k = fresh(11), l = fresh(12), m = fresh(13), n = fresh(14), o = fresh(15), p = fresh(16), q = fresh(17);
        for (int round = 0; round < 400; round++) {
            Cell first = a;
            a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = i; i = j; j = k; k = l; l = m; m = n; n = o; o = p; p = q;
            q = fresh(churn(first.value + round));
        }
        return Arrays.asList(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q).toString();
    }

    /** The optimiser walks these arrays by pointers into their middles, and past their ends. */
    static long interiorPointers(int length) {
        long[] longs = new long[length];
        byte[] bytes = new byte[length + 100];
        for (int i = 0; i < length; i++) longs[i] = churn(i) * 3L;
        for (int i = length - 1; i >= 0; i--) bytes[i + 100] = (byte) (longs[i] + churn(i));
        long sum = 0;
        for (int i = 0; i < length; i += 3) sum = sum * 7 + (i % 2 == 0 ? longs : longs.clone())[churn(i)] + bytes[i + 100];
        return sum;
    }

    static int merged(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            Cell young = fresh(i), other = fresh(-i);
            Cell chosen = i % 3 == 0 ? young : i % 3 == 1 ? CONSTANT : null;
            Cell either = (i & 4) == 0 ? young : other;
            churn(0);
            either.value += churn(1);
            sum += (chosen == young ? 1 : 0) + (chosen == CONSTANT ? 100 : 0) + (chosen == null ? 0 : chosen.value) + young.value - other.value;
        }
        return sum;
    }

    static void failAfterCollecting(int depth, Cell argument) {
        if (depth == 0) {
            System.gc();
            throw new IllegalStateException(argument.toString());
        }
        failAfterCollecting(depth - 1, new Cell(depth, argument));
    }

    static String onlyInHandler() {
        Cell before = fresh(1), changed = fresh(2);
        try {
            changed = fresh(3);
            failAfterCollecting(3, fresh(4));
            changed = fresh(5);
            return "returned";
        } catch (IllegalStateException e) {
            System.gc();
            return before + " " + changed + " " + e.getMessage();
        }
    }

    static Cell pendingResult() {
        try { return fresh(6); } finally { System.gc(); }
    }

    static String halfEvaluated() {
        Cell[] cells = {fresh(churn(1)), pendingResult(), new Cell(pendingResult().value, new Cell(8, pendingResult()))};
        cells[0].next = pendingResult();
        cells[1].value += pendingResult().value;
        cells[churn(2)].next.next = new Cell(9, pendingResult());
        return Arrays.toString(cells);
    }

    static String identity() {
        Cell locked = fresh(1);
        int hash = System.identityHashCode(locked);
        synchronized (locked) {
            for (int i = 0; i < 200; i++) churn(i);
            System.gc();
            locked.notifyAll();
        }
        return (hash == locked.hashCode()) + " " + Thread.holdsLock(locked);
    }

    /** Neighbouring references that a vectoriser may carry together. */
    static int copiedInPairs() {
        Cell[] from = new Cell[64], to = new Cell[64];
        Arrays.setAll(from, LiveReferences::fresh);
        int sum = 0;
        for (int round = 0; round < 300; round++) {
            int at = round % 16 * 4;
            Cell a = from[at], b = from[at + 1], c = from[at + 2], d = from[at + 3];
            from[at] = fresh(churn(round));
            to[at] = a; to[at + 1] = b; to[at + 2] = c; to[at + 3] = d;
            sum += to[at].value + to[at + 3].value;
        }
        return sum;
    }

    public static void main(String[] args) {
        System.out.println("more than registers: " + moreThanRegisters());
        System.out.println("interior pointers: " + interiorPointers(200));
        System.out.println("merged: " + merged(400));
        System.out.println("only in handler: " + onlyInHandler());
        System.out.println("half evaluated: " + halfEvaluated());
        System.out.println("identity: " + identity());
        System.out.println("copied in pairs: " + copiedInPairs());
    }
}
