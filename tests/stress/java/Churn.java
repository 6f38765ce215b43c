import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Defines, uses and drops classes of one sort on two threads, and prints how much memory is resident after each half. */
final class Churn extends ClassLoader {
    /** Shared with the application's loader, so that each copy of the plug-in is under a loading constraint. */
    public interface Visitor {
        int visit(Visitor other);
    }

    public static class Plugin implements Visitor {
        static final long[] TABLE = {1, 2, 3};
        static int calls;

        public static int twice(int value) {
            return 2 * value;
        }

        @Override
        public int visit(Visitor other) {
            try {
                return new Plugin[][] {{this}}[0].length / calls++;
            } catch (ArithmeticException e) {
                return switch (e.getStackTrace()[0].getMethodName()) {
                    case "visit" -> TABLE.length + calls;
                    default -> -1;
                };
            }
        }
    }

    public static class Functional implements IntSupplier {
        int count = 4;

        @Override
        public int getAsInt() {
            IntSupplier length = () -> ("count" + count).length();
            return length.getAsInt() - 2;
        }
    }

    public static class Four implements IntSupplier {
        static final int[] VALUE = {4};

        @Override
        public int getAsInt() {
            return VALUE[0];
        }
    }

    private static final byte[] PLUGIN = bytes("Churn$Plugin"), FUNCTIONAL = bytes("Churn$Functional"), FOUR = bytes("Churn$Four");
    private static final Churn SURVIVOR = new Churn();

    static byte[] bytes(String name) {
        try (var in = Churn.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Class<?> define(byte[] bytes) {
        return new Churn().defineClass(null, bytes, 0, bytes.length);
    }

    private static int visit(Class<?> plugin) throws ReflectiveOperationException {
        return ((Visitor) plugin.getConstructor().newInstance()).visit(null);
    }

    private static int supply(Class<?> supplier) throws ReflectiveOperationException {
        return ((IntSupplier) supplier.getConstructor().newInstance()).getAsInt();
    }

    /** Each sort gives 4. */
    private static int once(String sort) throws Throwable {
        switch (sort) {
            case "loaders":
                return visit(define(PLUGIN));
            case "lambdas":
                return supply(define(FUNCTIONAL));
            case "hidden":
                return supply(MethodHandles.lookup().defineHiddenClass(FOUR, true).lookupClass());
            case "compiled":
                // With low thresholds this is enough to compile the class, and to inline it into what lasts.
                Class<?> hot = ThreadLocalRandom.current().nextBoolean() ? define(FOUR) : MethodHandles.lookup().defineHiddenClass(FOUR, true).lookupClass();
                IntSupplier four = (IntSupplier) hot.getConstructor().newInstance();
                for (int i = 0; i < 20; i++) Stress.check(four.getAsInt() == 4);
                return four.getAsInt();
            case "proxies":
                return ((IntSupplier) Proxy.newProxyInstance(new Churn(), new Class<?>[] {IntSupplier.class}, (_, _, _) -> 4)).getAsInt();
            case "forms":
                // A handle that is called often gets a lambda form of its own.
                MethodHandle twice = MethodHandles.publicLookup().unreflect(define(PLUGIN).getMethod("twice", int.class));
                for (int i = 0; i < 130; i++) Stress.check((int) twice.invokeExact(i) == 2 * i);
                return (int) twice.invokeExact(2);
            case "refused":
                try {
                    return SURVIVOR.defineClass("Misnamed", PLUGIN, 0, PLUGIN.length).hashCode();
                } catch (NoClassDefFoundError _) {
                    return 4;
                }
            default:
                throw new IllegalArgumentException(sort);
        }
    }

    static void run(String sort, int count) throws IOException {
        for (int half = 0; half < 2; half++) {
            Stress.inThreads(2, _ -> IntStream.range(0, count / 4).forEach(_ -> {
                try {
                    Stress.check(once(sort) == 4);
                } catch (Throwable e) {
                    throw new IllegalStateException(e);
                }
            }));
            // How much garbage there is depends on the clock. The first collection leaves some for the JDK's cleaners.
            for (int i = 0; i < 2; i++) System.gc();
            System.out.println(Files.readString(Path.of("/proc/self/status")));
        }
    }
}
