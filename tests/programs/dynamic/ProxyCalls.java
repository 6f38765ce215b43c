// Checks the arguments, results, exceptions and frames of proxies' methods.
import java.io.IOException;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class ProxyCalls {
    public interface Service {
        void nothing();
        boolean same(boolean value);
        byte same(byte value);
        char same(char value);
        short same(short value);
        int same(int value);
        long same(long value);
        float same(float value);
        double same(double value);
        CharSequence same(CharSequence value);
        int[] same(int[] value);
        String inRegisters(String a, int b, double c, String d, long e, float f, Object g, byte h, char i, String j,
                           short k, boolean l, String m);
        String onStack(String a, int b, double c, String d, long e, float f, Object g, byte h, char i, String j,
                       short k, boolean l, String m, String n);
        void declares() throws IOException;
        void declaresAll() throws Throwable;
        Hidden hidden();
        default String inherited(int count) { return "default " + count; }
    }

    static class Hidden {}

    static Service proxy(InvocationHandler handler) {
        return (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), new Class<?>[] {Service.class}, handler);
    }

    static Service giving(Object result) {
        return proxy((self, method, arguments) -> result);
    }

    interface Action { Object run() throws Throwable; }

    static String plain(Object text) {
        return String.valueOf(text).replaceAll("([pP]roxy)\\d+", "$1");
    }

    static void show(String label, Action action) {
        try {
            System.out.println(label + ": " + plain(action.run()));
        } catch (Throwable e) {
            String message = e instanceof IllegalAccessError ? e.getClass().getName() : e.toString();
            System.out.println(label + ": " + plain(message + " <- " + e.getCause() + " at " + e.getStackTrace()[0]));
        }
    }

    static List<String> proxyFrames(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(ProxyCalls::plain).filter(frame -> frame.contains("$Proxy")).toList();
    }

    public static void main(String[] args) throws Throwable {
        Service echo = proxy((self, method, arguments) -> arguments[0]);
        System.out.println(List.of(echo.same(true), echo.same((byte) -1), (int) echo.same('\uffff'), echo.same((short) -300),
                echo.same(-70000), echo.same(1L << 62 | 1), echo.same(1.5f), echo.same(-2.5), echo.same("text"),
                echo.same(new int[3]).length));
        System.out.println("cached box: " + proxy((self, method, arguments) -> arguments[0] == (Object) 7 ? 1 : 0).same(7));
        proxy((self, method, arguments) -> {
            System.out.println(method + " gets " + arguments);
            return "ignored";
        }).nothing();

        Service lister = proxy((self, method, arguments) -> method.getName() + Arrays.toString(arguments));
        Set<String> results = new TreeSet<>();
        for (int i = 0; i < 2000; i++) {
            results.add(lister.inRegisters(new String("a"), 1000, 2.5, new String("d"), -5000, 6.5f, null, (byte) -8, 'i',
                    new String("j"), (short) -1100, true, new String("m")));
        }
        System.out.println(results);
        System.out.println(lister.onStack("a", 1, 2, "d", 5, 6, "g", (byte) 8, 'i', "j", (short) 11, false, "m", "n"));
        System.out.println(lister + " " + giving(5).hashCode() + " " + giving(true).equals(null));

        for (int round = 0; round < 2; round++) {
            show("null for an int", () -> giving(null).same(1));
            show("null for a double", () -> giving(null).same(1.0));
            show("null for an object", () -> giving(null).same(""));
            show("no widening", () -> giving(1).same(1L));
            show("subclass", () -> giving(new StringBuilder("built")).same(""));
            show("wrong class", () -> giving(1).same(""));
            show("wrong array", () -> giving(new long[0]).same(new int[0]));
            show("inaccessible and null", () -> giving(null).hidden());
            show("inaccessible", () -> giving(new Hidden()).hidden() != null);
        }

        for (Throwable thrown : List.of(new IllegalStateException("unchecked"), new AssertionError("error"),
                new java.io.EOFException("declared"), new TimeoutException("checked"))) {
            Service thrower = proxy((self, method, arguments) -> { throw thrown; });
            show("undeclared", () -> thrower.same(1f));
            show("declares", () -> { thrower.declares(); return null; });
            show("declares all", () -> { thrower.declaresAll(); return null; });
        }

        Service walker = proxy((self, method, arguments) -> StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.skip(1).limit(1).map(frame -> frame + " " + frame.getDescriptor() + " "
                        + frame.getByteCodeIndex() + " " + (frame.getDeclaringClass() == self.getClass())).toList()).toString());
        Service outer = proxy((self, method, arguments) -> method.invoke(walker, arguments));
        show("walked", () -> outer.same("x"));
        Service tracer = proxy((self, method, arguments) -> proxyFrames(new Throwable().getStackTrace()).toString());
        show("nested", () -> proxy((self, method, arguments) -> tracer.toString()).same(""));
        show("default", () -> proxy(InvocationHandler::invokeDefault).inherited(3));
        show("reflected", () -> Service.class.getMethod("same", double.class).invoke(echo, 4));
        try {
            proxy((self, method, arguments) -> ((Service) self).same(new String("again"))).same("");
        } catch (StackOverflowError e) {
            System.out.println("overflowed, and then " + echo.same("goes on"));
        }

        var release = new CountDownLatch(1);
        Service waiter = proxy((self, method, arguments) -> {
            release.await();
            return arguments[0];
        });
        var task = new FutureTask<>(() -> waiter.same(2.5) + " " + waiter.same("resumed"));
        Thread thread = Thread.startVirtualThread(task);
        while (thread.getState() != Thread.State.WAITING) LockSupport.parkNanos(100_000);
        System.gc();
        System.out.println("parked in " + proxyFrames(thread.getStackTrace()));
        release.countDown();
        System.out.println(task.get());
    }
}
