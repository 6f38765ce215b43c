import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

/** Keeps some code hot until its input ends, and checks every result. Each line of input begins another phase. */
public class Heated {
    static volatile int phase;
    static volatile boolean isDone;
    static volatile Object garbage;

    interface Shape {
        int sides();
    }

    record Triangle() implements Shape {
        public int sides() {
            return 3;
        }
    }

    record Square() implements Shape {
        public int sides() {
            return 4;
        }
    }

    record Other(int sides) implements Shape {}

    /** Only a copy of it runs, which the build cannot know of. */
    public static class Generated implements LongUnaryOperator {
        @Override
        public long applyAsLong(long count) {
            long sum = 0;
            for (long i = 0; i < count; i++) sum += i;
            return sum;
        }
    }

    static int total(List<Shape> shapes, boolean naps) {
        int total = 0;
        for (Shape shape : shapes) total += shape.sides();
        if (naps) LockSupport.parkNanos(1_000_000);
        garbage = new int[total];
        return total;
    }

    static void work(boolean naps) {
        List<List<Shape>> phases = List.of(List.of(new Triangle(), new Triangle(), new Triangle()), List.of(new Square(), new Square(), new Other(1)));
        // A call that the build cannot see through, so that the method stays one of its own.
        try {
            var total = Heated.class.getDeclaredMethod("total", List.class, boolean.class);
            while (!isDone) check(total.invoke(null, phases.get(phase % 2), naps).equals(9));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static int deepest;

    static int descend(int depth, int limit) {
        deepest = depth;
        return depth == limit ? 0 : descend(depth + 1, limit) ^ depth;
    }

    /** Keeps to half the depth that there is room for. */
    static void recurse() {
        try {
            descend(0, -1);
        } catch (StackOverflowError e) {
            for (int limit = deepest / 2; !isDone; descend(0, limit)) garbage = new int[100_000];
        }
    }

    static void check(boolean holds) {
        if (!holds) Runtime.getRuntime().halt(3);
    }

    static LongUnaryOperator generate() throws Exception {
        byte[] bytes = Heated.class.getResourceAsStream("Heated$Generated.class").readAllBytes();
        return (LongUnaryOperator) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
    }

    static void runGenerated(LongUnaryOperator sum, long millis) {
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; ) check(sum.applyAsLong(100) == 4950);
    }

    static void awaitLines() throws IOException {
        System.out.println("ready");
        for (int next; (next = System.in.read()) != -1; ) phase += next == '\n' ? 1 : 0;
        isDone = true;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "brief" -> {
                check(generate().applyAsLong(50_000) == 1_249_975_000);
                System.gc();
                awaitLines();
            }
            case "generated" -> {
                runGenerated(generate(), Long.parseLong(args[1]));
                awaitLines();
            }
            case "endless" -> check(generate().applyAsLong(Long.MAX_VALUE) == 0);
            case "many" -> {
                for (int i = 0; i < 300; i++) {
                    LongUnaryOperator sum = generate();
                    for (int call = 0; call < 30; call++) check(sum.applyAsLong(3) == 3);
                    if (i % 10 == 0) System.gc();
                }
            }
            case "built" -> {
                List<Thread> threads = List.of(
                        Thread.ofPlatform().start(() -> work(false)),
                        Thread.ofPlatform().start(() -> work(true)),
                        Thread.ofVirtual().start(() -> work(true)));
                awaitLines();
                for (Thread thread : threads) thread.join();
            }
            case "deep" -> {
                Thread thread = Thread.ofPlatform().stackSize(1 << 18).uncaughtExceptionHandler((_, _) -> check(false)).start(Heated::recurse);
                awaitLines();
                thread.join();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("done");
    }
}
