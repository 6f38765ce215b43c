// Checks the conversions, exceptions and frames of Method.invoke and Constructor.newInstance.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class ReflectiveCalls {
    interface Shape {
        String name();
        default String describe() { return "a " + name(); }
        static String kind() { return "shape"; }
    }
    static abstract class Base implements Shape {
        private String secret() { return "base"; }
    }
    static class Square extends Base {
        final long side;
        Square(long side, CharSequence label) { this.side = side; }
        Square() { throw new ClassCastException("from the constructor"); }
        public String name() { return "square " + side; }
        String secret() { return "square"; }
    }
    static class Broken {
        static { if (true) throw new IllegalStateException("no start"); }
        static void run() {}
    }
    enum Colour { RED }

    static boolean same(boolean value) { return value; }
    static byte same(byte value) { return value; }
    static char same(char value) { return value; }
    static short same(short value) { return value; }
    static int same(int value) { return value; }
    static long same(long value) { return value; }
    static float same(float value) { return value; }
    static double same(double value) { return value; }
    static Number same(Number value) { return value; }
    static void fail(RuntimeException e) { throw e; }
    static int length(String text) { return text.length(); }
    static int count(Object... items) { return items.length; }
    static List<String> trace() { return Arrays.stream(new Throwable().getStackTrace()).limit(3).map(String::valueOf).toList(); }
    static String many(int a, long b, float c, double d, String e, byte f, char g, short h, boolean i, int j, long k, double l,
                       Object m, int n, int o, int p, int q) {
        return List.of(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q).toString();
    }

    static void show(String label, Callable<?> action) {
        try {
            Object result = action.call();
            System.out.println(label + ": " + result + (result == null ? "" : " " + result.getClass().getSimpleName()));
        } catch (Throwable e) {
            System.out.println(label + ": " + e + (e.getCause() == null ? "" : " <- " + e.getCause().getClass().getName()));
        }
    }

    static Method method(String name, Class<?>... parameters) throws Exception {
        return ReflectiveCalls.class.getDeclaredMethod(name, parameters);
    }

    public static void main(String[] args) throws Throwable {
        Object[] values = {true, (byte) -1, '\uffff', (short) -300, 16777217, 1L << 62 | 1, 1.5f, 2.5, "text", null};
        for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class,
                double.class, Number.class)) {
            for (Object value : values) {
                show(type + " from " + (value == null ? null : value.getClass().getSimpleName()), () -> {
                    Object result = method("same", type).invoke(null, value);
                    return result instanceof Character c ? "char " + (int) c : result;
                });
            }
        }
        System.out.println("cached boxes: " + (method("same", boolean.class).invoke(null, true) == Boolean.TRUE)
                + " " + (method("same", int.class).invoke(null, 7) == Integer.valueOf(7)));
        show("many", () -> Arrays.stream(ReflectiveCalls.class.getDeclaredMethods()).filter(m -> m.getName().equals("many"))
                .findAny().get().invoke(null, 1, 2, 3, 4, "5", (byte) 6, '7', (short) 8, true, 10, 11, 12, 13, 14, 15, 16, 17));
        show("too few", () -> method("length", String.class).invoke(null));
        show("no array", () -> method("length", String.class).invoke(null, (Object[]) null));
        show("own null", () -> method("length", String.class).invoke(null, (Object) null));
        show("own cast", () -> method("fail", RuntimeException.class).invoke("ignored", new ClassCastException()));
        show("varargs", () -> method("count", Object[].class).invoke(null, (Object) new String[3]));
        show("frames", () -> method("trace").invoke(null));

        Square square = new Square(2, "");
        show("interface", () -> Shape.class.getMethod("name").invoke(square));
        show("default", () -> Shape.class.getMethod("describe").invoke(square));
        show("static in interface", () -> Shape.class.getMethod("kind").invoke(null));
        show("private", () -> Base.class.getDeclaredMethod("secret").invoke(square));
        show("array receiver", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        show("wrong receiver", () -> Shape.class.getMethod("name").invoke("text"));
        show("null receiver", () -> Shape.class.getMethod("name").invoke(null));
        show("initialiser", () -> Broken.class.getDeclaredMethod("run").invoke(null));
        show("initialiser again", () -> Broken.class.getDeclaredConstructor().newInstance().toString());

        Constructor<Square> constructor = Square.class.getDeclaredConstructor(long.class, CharSequence.class);
        show("construct", () -> constructor.newInstance('a', null).name());
        show("construct with a wrong class", () -> constructor.newInstance(1, 2));
        show("construct with a wrong box", () -> constructor.newInstance(1.0, ""));
        show("construct with too many", () -> constructor.newInstance(1, "", 3));
        show("constructor throws", () -> Square.class.getDeclaredConstructor().newInstance());
        show("abstract", () -> Base.class.getDeclaredConstructor().newInstance());
        show("enum", () -> {
            Constructor<?> hidden = Colour.class.getDeclaredConstructors()[0];
            hidden.setAccessible(true);
            return hidden.newInstance("BLUE", 1);
        });

        show("caller-sensitive with an adapter", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        show("forName", () -> Class.class.getMethod("forName", String.class).invoke(null, "ReflectiveCalls$Base"));
        show("caller-sensitive without one", () -> Field.class.getMethod("get", Object.class)
                .invoke(Square.class.getDeclaredField("side"), square));
        show("nested", () -> Method.class.getMethod("invoke", Object.class, Object[].class)
                .invoke(Base.class.getDeclaredMethod("secret"), square, null));

        MethodHandle handle = MethodHandles.constant(int.class, 1);
        VarHandle element = MethodHandles.arrayElementVarHandle(int[].class);
        for (var entry : List.of(Map.entry("invoke", handle), Map.entry("invokeExact", handle), Map.entry("getVolatile", element))) {
            Class<?> owner = entry.getValue() instanceof VarHandle ? VarHandle.class : MethodHandle.class;
            try {
                owner.getMethod(entry.getKey(), Object[].class).invoke(entry.getValue(), (Object) new Object[0]);
            } catch (InvocationTargetException e) {
                System.out.println(entry.getKey() + ": " + e.getCause());
            }
        }
    }
}
