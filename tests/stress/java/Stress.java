import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Runs the workload that the first argument names, at the size that the last gives. Each checks its own results. */
public class Stress {
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        int size = Integer.parseInt(args[args.length - 1]);
        switch (args[0]) {
            case "churn" -> Churn.run(args[1], size);
            case "threads" -> Heaps.manyThreads(size);
            case "arrays" -> Heaps.hugeArrays(size);
            case "live" -> Heaps.liveData(size);
            case "fill" -> Heaps.fill(size);
            case "table" -> Tables.run(args[1], size);
            case "chain" -> Chains.run(args[1], size);
            case "litmus" -> Litmus.run(size);
            case "initialisers" -> Initialisers.race(size);
            case "training" -> {
                Heaps.manyThreads(2000 * size);
                Heaps.hugeArrays(size);
                Litmus.run(size);
                Initialisers.race(size);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static void check(boolean holds) {
        if (!holds) throw new AssertionError();
    }

    static void inThreads(int count, IntConsumer body) {
        inThreads(count, Thread.ofPlatform(), body);
    }

    static void inThreads(int count, Thread.Builder builder, IntConsumer body) {
        List<Thread> threads = IntStream.range(0, count).mapToObj(i -> builder.start(() -> body.accept(i))).toList();
        try {
            for (Thread thread : threads) thread.join();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
