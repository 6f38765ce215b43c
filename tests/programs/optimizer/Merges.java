// Checks objects that meet at merges, where only some may be replaced by their fields.
public class Merges {
    record Pair(int left, double right) {
        Pair plus(int amount) { return new Pair(left + amount, right * 0.5 + left); }
    }

    static class Cell { int value; Cell next; }

    static String accumulated(int count) {
        Pair pair = new Pair(1, 2);
        for (int i = 0; i < count; i++) if (i % 3 != 0) pair = pair.plus(i);
        return pair.left() + " " + pair.right();
    }

    static int swapped(int count) {
        Pair one = new Pair(1, 0), other = new Pair(2, 0);
        for (int i = 0; i < count; i++) {
            Pair old = one;
            one = other.plus(old.left());
            other = old;
        }
        return one.left() * 1000 + other.left();
    }

    static int writtenThroughAlias(int count) {
        Cell first = new Cell(), either = first;
        int sum = 0;
        for (int i = 0; i < count; i++) {
            first.value += 10;
            sum += either.value;
            if (i == 2) either = new Cell();
        }
        return sum;
    }

    static int writtenThroughMerge(boolean which) {
        Cell one = new Cell(), other = new Cell();
        (which ? one : other).value = 7;
        return one.value * 10 + other.value;
    }

    static String compared(boolean which) {
        Pair one = new Pair(1, 1), chosen = which ? one : new Pair(1, 1), maybe = which ? null : new Pair(2, 2);
        return (chosen == one) + " " + (maybe == null ? -1 : maybe.left());
    }

    static int chained(int count) {
        Cell head = new Cell();
        for (int i = 1; i <= count; i++) {
            Cell cell = new Cell();
            cell.value = i;
            cell.next = head;
            head = cell;
        }
        return head.next.next.value;
    }

    public static void main(String[] args) {
        int count = args.length + 7;
        System.out.println(accumulated(count) + ", " + accumulated(args.length));
        System.out.println(swapped(count) + " " + writtenThroughAlias(count) + " " + chained(count));
        for (boolean which : new boolean[] {true, false}) System.out.println(writtenThroughMerge(which) + " " + compared(which));
    }
}
