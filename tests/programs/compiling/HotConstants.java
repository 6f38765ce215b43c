// Checks that code which is compiled at run time takes for constant only what is. Each case makes a method hot, and then
// changes what that method reads.
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.invoke.*;
import java.lang.reflect.Field;

import static java.lang.invoke.MethodType.methodType;

public class HotConstants {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    interface Action {
        void run() throws Throwable;
    }

    static class Base {
        int number;
        final String name = new String("first");

        int sides() {
            return 0;
        }
    }

    static class Square extends Base {
        @Override
        int sides() {
            return 4;
        }
    }

    record Point(int x, int[] rest) {}

    static final Base BASE = new Base();
    static final Point POINT = new Point(3, new int[] {1, 2});
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final VolatileCallSite FLAG = new VolatileCallSite(MethodHandles.constant(boolean.class, false));
    static final SwitchPoint SWITCH = new SwitchPoint();
    static final MethodHandle INVOKER = SITE.dynamicInvoker(), IS_SET = FLAG.dynamicInvoker();
    static final MethodHandle GUARDED =
            SWITCH.guardWithTest(MethodHandles.constant(String.class, "valid"), MethodHandles.constant(String.class, "invalid"));
    static final MethodHandle SIDES, NEW_SQUARE, DIVIDE;
    static final VarHandle NUMBER, NUMBER_OF_SQUARE, EXACT_NUMBER, NAMES = MethodHandles.arrayElementVarHandle(CharSequence[].class);

    static {
        try {
            SIDES = LOOKUP.findVirtual(Base.class, "sides", methodType(int.class));
            NEW_SQUARE = LOOKUP.findConstructor(Square.class, methodType(void.class));
            DIVIDE = MethodHandles.catchException(
                    LOOKUP.findStatic(Math.class, "floorDiv", methodType(int.class, int.class, int.class)), ArithmeticException.class,
                    MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, ArithmeticException.class));
            NUMBER = LOOKUP.findVarHandle(Base.class, "number", int.class);
            NUMBER_OF_SQUARE = LOOKUP.findVarHandle(Square.class, "number", int.class);
            EXACT_NUMBER = NUMBER.withInvokeExactBehavior();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static Base receiver = BASE;
    static CharSequence[] names = new CharSequence[1];
    static int divisor = 2;
    static boolean isLate;

    static class Lazy {
        static final Object VALUE;

        static {
            System.out.println("Lazy is initialised");
            VALUE = "lazy";
        }
    }

    static class Early {
        static final String SEEN = (String) heat(Early::read), VALUE = new String("assigned");

        static String read() {
            return VALUE;
        }
    }

    interface Reading {
        Object read() throws Throwable;
    }

    static Object heat(Reading reading) {
        Object last = null;
        for (int i = 0; i < 2000; i++) last = attempt(reading);
        return last;
    }

    static Object attempt(Reading reading) {
        try {
            return reading.read();
        } catch (Throwable e) {
            return e.getClass().getSimpleName();
        }
    }

    static void check(String what, Reading reading, Action change) throws Throwable {
        Object before = heat(reading);
        change.run();
        System.out.println(what + ": " + before + ", then " + attempt(reading) + " and " + heat(reading));
    }

    static void spinUntilSet() {
        try {
            while (!(boolean) IS_SET.invokeExact()) {}
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        Field name = Base.class.getDeclaredField("name");
        name.setAccessible(true);
        check("a field of a constant", () -> BASE.number, () -> BASE.number++);
        check("a final field that reflection sets", () -> BASE.name, () -> name.set(BASE, "second"));
        check("a record's array", () -> POINT.x() + POINT.rest()[1], () -> POINT.rest()[1] = 7);
        check("a final of an old class", Old::get, () -> Old.set(5));
        var hidden = LOOKUP.defineHiddenClass(HotConstants.class.getResourceAsStream("OldHidden.class").readAllBytes(), true);
        MethodHandle get = hidden.findStatic(hidden.lookupClass(), "get", methodType(int.class, boolean.class));
        check("a final of an old hidden class", () -> (int) get.invokeExact(true) + " " + (int) get.invokeExact(false), () -> {});

        PrintStream err = System.err;
        check("System.err", () -> System.err == err, () -> System.setErr(new PrintStream(OutputStream.nullOutputStream())));
        System.setErr(err);
        System.out.println("a final read during its initialiser: " + Early.SEEN + ", then " + heat(Early::read));
        check("a class that has not been needed", () -> isLate ? Lazy.VALUE : "none", () -> {
            System.out.println("Lazy is about to be needed");
            isLate = true;
        });

        for (int target = 2; target < 13; target++) {
            MethodHandle next = MethodHandles.constant(int.class, target);
            check("a call site", () -> (int) INVOKER.invokeExact(), () -> SITE.setTarget(next));
        }
        check("a switch point", () -> (String) GUARDED.invokeExact(), () -> SwitchPoint.invalidateAll(new SwitchPoint[] {SWITCH}));
        Thread spinner = Thread.ofPlatform().start(HotConstants::spinUntilSet);
        Thread.sleep(100);
        FLAG.setTarget(MethodHandles.constant(boolean.class, true));
        spinner.join();

        check("a handle of the wrong type", () -> (long) INVOKER.invokeExact(), () -> {});
        check("a constant handle of the wrong type", () -> (String) SIDES.invokeExact(1.0), () -> {});
        check("a caught exception", () -> (int) DIVIDE.invokeExact(9, divisor), () -> divisor = 0);
        check("a virtual method", () -> (int) SIDES.invokeExact(receiver), () -> receiver = (Square) NEW_SQUARE.invokeExact());
        check("a variable of a subclass", () -> (int) NUMBER_OF_SQUARE.get(receiver), () -> receiver = BASE);
        check("a variable", () -> (int) NUMBER.getAndAdd(receiver, 0), () -> receiver = null);
        check("an exact handle", () -> (int) EXACT_NUMBER.get((Object) BASE), () -> {});
        check("an element", () -> NAMES.compareAndSet(names, 0, null, null), () -> names = new String[0]);
        check("an element of a subclass", () -> NAMES.getAndSet(names, 0, "text"), () -> names = new StringBuilder[1]);
    }
}
