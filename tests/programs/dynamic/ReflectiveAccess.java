// Checks every pairing of types in Field's and Array's getters and setters, and each way in which they refuse.
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class ReflectiveAccess {
    static class Holder {
        boolean z; byte b; char c = 'c'; short s; int i; long j; float f; volatile double d; Number n;
        static boolean sz; static char sc = 'c'; static volatile long sj; static Number sn;
        final byte fb = Byte.parseByte("1"); final String text = new String("old");
        static final float CONSTANT = Float.parseFloat("1");
    }
    record Pair(int left, Object right) {}

    static final Object[] VALUES = {true, (byte) -2, 'x', (short) -300, 16777217, 1L << 40, 1.5f, 2.5, "text", null};
    static final List<String> TYPES = List.of("Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double");

    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Exception e) {
            Throwable fault = e instanceof InvocationTargetException ? e.getCause() : e;
            return fault.getClass().getSimpleName() + (fault instanceof NullPointerException ? "" : "(" + fault.getMessage() + ")");
        }
    }

    static Method named(Class<?> owner, String name) {
        return Arrays.stream(owner.getMethods()).filter(method -> method.getName().equals(name)).findAny().get();
    }

    static void tryField(Field field, Object object) {
        field.setAccessible(true);
        System.out.println(field.getName() + " of " + (object == null ? null : object.getClass().getSimpleName()));
        var outcomes = new LinkedHashSet<String>();
        for (Object value : VALUES) outcomes.add(outcome(() -> { field.set(object, value); return field.get(object); }));
        for (String type : TYPES) {
            Object value = VALUES[TYPES.indexOf(type)];
            outcomes.add(outcome(() -> { named(Field.class, "set" + type).invoke(field, object, value); return field.get(object); }));
            outcomes.add(outcome(() -> type + " " + named(Field.class, "get" + type).invoke(field, object)));
        }
        System.out.println("  " + outcomes);
    }

    static void tryArray(Object array, int index) {
        var outcomes = new ArrayList<String>();
        for (Object value : VALUES) outcomes.add(outcome(() -> { Array.set(array, index, value); return Array.get(array, index); }));
        for (String type : TYPES) {
            Object value = VALUES[TYPES.indexOf(type)];
            outcomes.add(outcome(() -> named(Array.class, "set" + type).invoke(null, array, index, value)));
            outcomes.add(outcome(() -> named(Array.class, "get" + type).invoke(null, array, index)));
        }
        System.out.println(outcome(() -> array.getClass().getSimpleName() + Array.getLength(array)) + " at " + index + ": "
                + outcomes.toString().replace("IllegalArgumentException(argument type mismatch)", "-"));
    }

    public static void main(String[] args) throws Exception {
        for (Field field : Holder.class.getDeclaredFields()) {
            for (Object object : new Object[] {new Holder(), "stranger", null}) tryField(field, object);
        }
        for (Field field : Pair.class.getDeclaredFields()) tryField(field, new Pair(1, "right"));

        for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class,
                double.class, Number.class)) {
            tryArray(Array.newInstance(type, 3), 2);
        }
        tryArray(new int[1], 1);
        tryArray(new Number[1], -1);
        tryArray("not an array", 0);
        tryArray(null, 0);
        Class<?> deepest = Array.newInstance(int.class, new int[255]).getClass();
        for (Callable<?> create : List.<Callable<?>>of(
                () -> Array.newInstance(void.class, 1), () -> Array.newInstance(int.class, -1), () -> Array.newInstance(null, 1),
                () -> Array.newInstance(int.class, new int[0]), () -> Array.newInstance(int.class, 0, -2),
                () -> Array.newInstance(int.class, new int[256]), () -> Array.newInstance(deepest, 1),
                () -> Array.newInstance(deepest, 1, 1), () -> Array.newInstance(void.class, 1, 1),
                () -> Arrays.deepToString((Object[]) Array.newInstance(long[].class, 2, 1)))) {
            System.out.println(outcome(create));
        }
    }
}
