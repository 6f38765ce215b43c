// Checks calls with more arguments than there are registers, through every kind of call, with collections on the way.
// collect-every: 4096
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;

public class ManyArguments {
    record Box(int value) { }

    public interface Wide {
        String call(int a, double b, Box c, long d, float e, byte f, Box g, double h, short i, float j, char k, double l, boolean m,
                Box n, float o, int p, double q, long r, float s, Box t, double u, byte v, float w, int x, Box y);
    }

    public static class Base implements Wide {
        @Override
        public String call(int a, double b, Box c, long d, float e, byte f, Box g, double h, short i, float j, char k, double l, boolean m,
                Box n, float o, int p, double q, long r, float s, Box t, double u, byte v, float w, int x, Box y) {
            System.gc();
            return describe(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y);
        }
    }

    /** Passes the arguments on in another order, so that each moves between a register and the stack. */
    public static class Shuffler extends Base {
        @Override
        public synchronized String call(int a, double b, Box c, long d, float e, byte f, Box g, double h, short i, float j, char k, double l,
                boolean m, Box n, float o, int p, double q, long r, float s, Box t, double u, byte v, float w, int x, Box y) {
            String passed = super.call(x, u, y, r, w, v, t, q, i, s, k, l, !m, n, o, p, h, d, j, g, b, f, e, a, c);
            return passed + " still " + c + g + n + t + y + u + w + x;
        }
    }

    /** Its initialiser collects while the arguments of the first call are on their way. */
    static class Late {
        static { System.gc(); }

        static String call(int a, double b, Box c, long d, float e, byte f, Box g, double h, short i, float j, char k, double l, boolean m,
                Box n, float o, int p, double q, long r, float s, Box t, double u, byte v, float w, int x, Box y) {
            return describe(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y);
        }
    }

    record Fields(Box a, long b, double c, Box d, int e, int f, int g, int h, int i, int j, int k, int l, int m, Box n, byte o, Box p) {
        Fields { System.gc(); }
    }

    static String describe(Object... values) { return Arrays.toString(values); }

    static Box collected(int value) {
        System.gc();
        return new Box(value);
    }

    static String throughInterface(Wide target) {
        return target.call(1, 2.5, new Box(3), -4L << 40, 5.5f, (byte) -6, new Box(7), 8.5, (short) -9, 10.5f, 'k', 12.5, true,
                null, 15.5f, -16, 17.5, 18L << 33, 19.5f, new Box(20), 21.5, (byte) -22, 23.5f, 24, collected(25));
    }

    static String throughClass(Base target) {
        return target.call(-1, -2.5, new Box(3), 4, -5.5f, (byte) 6, new Box(7), -8.5, (short) 9, -10.5f, 'K', -12.5, false,
                new Box(14), -15.5f, 16, -17.5, -18, -19.5f, collected(20), -21.5, (byte) 22, -23.5f, -24, new Box(25));
    }

    static long rotate(int depth, Box a, Box b, Box c, Box d, Box e, Box f, Box g, Box h, Box i, Box j, Box k, Box l, Box m, Box n) {
        if (depth == 0) return collected(0).value;
        long below = rotate(depth - 1, b, c, d, e, f, g, h, i, j, k, l, m, n, new Box(a.value + depth));
        return below * 31 + a.value + 2 * g.value + 3 * m.value + 5 * n.value;
    }

    static <T> T forwarding(Class<T> type, java.lang.reflect.InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    public static void main(String[] args) throws Throwable {
        for (Base target : new Base[] {new Base(), new Shuffler()}) {
            System.out.println("virtual: " + throughClass(target));
            System.out.println("interface: " + throughInterface(target));
        }
        System.out.println("static reference: " + throughInterface(Late::call));
        System.out.println("bound reference: " + throughInterface(new Shuffler()::call));
        System.out.println("varargs reference: " + throughInterface(ManyArguments::describe));
        Box captured = new Box(99);
        double fraction = args.length + 0.25;
        System.out.println("lambda: " + throughInterface((a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y) ->
                collected(a) + " " + captured + fraction + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s + t + u + v + w + x + y));

        Method method = Wide.class.getMethods()[0];
        System.out.println("reflection: " + throughInterface(forwarding(Wide.class, (_, _, all) -> method.invoke(new Shuffler(), all))));
        var handle = MethodHandles.lookup().unreflect(method).bindTo(new Base());
        System.out.println("handle: " + throughInterface(forwarding(Wide.class, (_, _, all) -> handle.invokeWithArguments(all))));

        System.out.println("constructor: " + new Fields(new Box(1), 2, 3, new Box(4), 5, 6, 7, 8, 9, 10, 11, 12, 13, new Box(14), (byte) -15, new Box(16)));
        System.out.println("recursion: " + rotate(200, new Box(1), new Box(2), new Box(3), new Box(4), new Box(5), new Box(6), new Box(7),
                new Box(8), new Box(9), new Box(10), new Box(11), new Box(12), new Box(13), new Box(14)));
    }
}
