// Checks objects that barely escape, and loads that look redundant but are not.
// collect-every: 4096
import java.util.Arrays;
import java.util.function.IntSupplier;

public class Escapes {
    static class Point implements Cloneable {
        int x;
        byte small;
        Point other;

        Point(int x) { this.x = x; }
        Point copy() throws CloneNotSupportedException { return (Point) clone(); }
    }
    static class Shadow extends Point { int x; Shadow() { super(1); x = 2; } }
    static class Leaky { final int late; Leaky(int value) { leaked = this; seen = peek(); late = value; } int peek() { return late; } }
    static class Carrier extends RuntimeException { final Point point; Carrier(Point point) { super(null, null, false, false); this.point = point; } }
    static class Meddler { static int value = 1; static { seen = 77; } }

    static Object leaked;
    static int seen;
    static volatile boolean published;

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static int onRarePath() {
        int sum = 0;
        for (int i = 0; i < 5000; i++) {
            Point p = new Point(i);
            p.other = new Point(1);
            p.other.other = p;
            if (i % 1000 == 999) leaked = p.other;
            p.x++;
            if (leaked instanceof Point q) q.other.x += 2;
            sum += p.x + p.small;
        }
        return sum + ((Point) leaked).other.x;
    }

    static int carriedRoundLoop() {
        Point previous = new Point(0), current = previous;
        int same = 0;
        for (int i = 1; i < 100; i++) {
            if (previous == current) same++;
            previous = current;
            if (i % 3 != 0) current = new Point(previous.x + i);
            previous.x += 1000;
        }
        return current.x * 100 + same;
    }

    static String mergedAlias(boolean first) {
        Point a = new Point(1), b = new Point(2), chosen = first ? a : b;
        chosen.x = 9;
        chosen.small += 200;
        return a.x + " " + b.x + " " + a.small + " " + (chosen == a);
    }

    static int throughException(int divisor) {
        Point p = new Point(1);
        try {
            p.x = 2;
            p.x = 10 / divisor;
            throw new Carrier(p);
        } catch (Carrier e) {
            e.point.x += 100;
        } catch (ArithmeticException e) {
            p.x += 50;
        }
        return p.x;
    }

    static String smallArrays(int index) {
        int[] a = {1, 2, 3};
        Object[] typed = new String[1];
        a[index & 1] = 7;
        try { a[index] += 10; typed[0] = a; } catch (RuntimeException e) { return e.getClass().getSimpleName() + a[0] + a[1] + a[2] + typed[0]; }
        return "stored";
    }

    static int aliased(Point a, Point b, int[] left, int[] right) {
        a.x = 1;
        left[0] = 10;
        b.x = 2;
        right[0] = 20;
        int before = a.x + left[0];
        System.arraycopy(right, 1, right, 0, 1);
        return before * 100 + left[0];
    }

    static int acrossInitialiser() {
        seen = 1;
        return seen + Meddler.value + seen;
    }

    static int acrossThreads() {
        Point shared = new Point(1);
        int before = shared.x;
        new Thread(() -> { shared.x = 40; published = true; }).start();
        while (!published) { }
        return before + shared.x;
    }

    static int acrossMonitor() {
        Point shared = new Point(0);
        new Thread(() -> { synchronized (shared) { shared.x = 5; } }).start();
        while (true) synchronized (shared) { if (shared.x != 0) return shared.x; }
    }

    static boolean sameBox(int value) {
        Integer a = value, b = value;
        return a == b;
    }

    public static void main(String[] args) throws Exception {
        show("rare path", onRarePath());
        show("carried round a loop", carriedRoundLoop());
        show("merged", mergedAlias(args.length == 0) + ", " + mergedAlias(args.length != 0));
        show("exception", throughException(2) + " " + throughException(0));
        show("small arrays", smallArrays(2) + " " + smallArrays(3));
        show("leaked from constructor", new Leaky(8).late + " " + seen + " " + ((Leaky) leaked).peek());
        Point point = new Point(3);
        int[] array = {0, 5};
        show("aliases", aliased(point, point, array, array) + " " + aliased(point, new Point(0), array, new int[2]));
        Shadow shadow = new Shadow();
        ((Point) shadow).x += 10;
        show("shadowed field", shadow.x + " " + ((Point) shadow).x);
        Point original = new Point(4), copy = original.copy();
        original.x++;
        show("clone", original.x + " " + copy.x + " " + (original == copy));
        int[] counter = {0};
        IntSupplier next = () -> ++counter[0];
        show("captured", Arrays.asList(counter[0], next.getAsInt(), counter[0], next.getAsInt() + counter[0]));
        Object local = new Object();
        synchronized (local) { show("local lock", Thread.holdsLock(local) + " " + (local.hashCode() == System.identityHashCode(local))); }
        show("boxes", sameBox(127) + " " + sameBox(128));
        show("reflection", reflected());
        show("initialiser", acrossInitialiser());
        show("threads", acrossThreads() + " " + acrossMonitor());
    }

    static int reflected() throws ReflectiveOperationException {
        Point p = new Point(1);
        int before = p.x;
        Point.class.getDeclaredField("x").setInt(p, 30);
        return before + p.x;
    }
}
