// Checks reflective calls of members that are constants to hot code: with the arguments that it was made for, and then with
// others.
import java.lang.reflect.*;
import java.util.Arrays;

public class HotReflection {
    public interface Named {
        default String name(CharSequence prefix) {
            return prefix + " named";
        }
    }

    public static class Base implements Named {
        long total;

        public Base(long total) {
            if (total < 0) throw new IllegalArgumentException("negative");
            this.total = total;
        }

        public long plus(long amount, boolean twice) {
            return total + (twice ? 2 : 1) * amount;
        }

        private void check(Object object) {
            total += ((String) object).length() - 4;
        }

        public static char initial(String text, double position) {
            return text.charAt((int) position);
        }

        @Override
        public String toString() {
            return getClass().getSimpleName() + " " + total;
        }
    }

    public static class Derived extends Base {
        Derived() {
            super(100);
        }

        @Override
        public long plus(long amount, boolean twice) {
            return -amount;
        }

        @Override
        public String name(CharSequence prefix) {
            return prefix + " derived";
        }
    }

    static final Method PLUS, CHECK, INITIAL, NAME;
    static final Constructor<Base> NEW;

    static {
        try {
            PLUS = Base.class.getMethod("plus", long.class, boolean.class);
            CHECK = Base.class.getDeclaredMethod("check", Object.class);
            INITIAL = Base.class.getMethod("initial", String.class, double.class);
            NAME = Named.class.getMethod("name", CharSequence.class);
            NEW = Base.class.getConstructor(long.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    interface Call {
        Object with(Object receiver, Object[] arguments) throws ReflectiveOperationException;
    }

    static String attempt(Call call, Object[] operands) {
        try {
            Object result = call.with(operands[0], Arrays.copyOfRange(operands, 1, operands.length));
            return result == null ? "null" : result + " as " + result.getClass().getSimpleName();
        } catch (InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName() + " from " + Arrays.stream(e.getCause().getStackTrace())
                    .filter(it -> it.getClassName().startsWith("HotReflection")).findFirst().orElseThrow().getMethodName();
        } catch (ReflectiveOperationException | RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    /** Each case is a receiver and the arguments. The first is the one that becomes hot. */
    static void check(String what, Call call, Object[]... cases) {
        for (int i = 0; i < 2000; i++) attempt(call, cases[0]);
        for (Object[] operands : cases) System.out.println(what + Arrays.toString(operands) + ": " + attempt(call, operands));
    }

    static Object[] of(Object... operands) {
        return operands;
    }

    public static void main(String[] args) {
        Base base = new Base(5), derived = new Derived();
        check("plus", (receiver, arguments) -> PLUS.invoke(receiver, arguments),
                of(base, 1000L, true), of(derived, 3L, false), of(base, 'a', false), of(base, 1.0, false), of(base, null, true),
                of(base, 1L, 1), of(null, 1L, true), of("text", 1L, true), of(base, 1L));
        check("check", (receiver, arguments) -> CHECK.invoke(receiver, arguments),
                of(base, "four"), of(derived, "longer"), of(base, 4), of(base, null));
        check("initial", (receiver, arguments) -> INITIAL.invoke(receiver, arguments),
                of(null, "text", 1.0), of(base, "text", 2), of(null, "text", 9.0), of(null, null, 0.0), of(null, 'c', 0.0));
        check("name", (receiver, arguments) -> NAME.invoke(receiver, arguments),
                of(base, "is"), of(derived, new StringBuilder("was")), of(new Object() { public String toString() { return "other"; } }, "is"), of(base, 1));
        check("new", (_, arguments) -> NEW.newInstance(arguments), of(null, 7L), of(null, (byte) 8), of(null, -1L), of(null, "7"));
    }
}
