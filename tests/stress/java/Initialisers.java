import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Has two threads meet and then use a class for the first time, in each of the ways that initialise one. A compiled
 * class is initialised once in a process, so this takes many processes.
 */
final class Initialisers {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static volatile int delay, sink;

    /** Gives 1, slowly. */
    private static int work() {
        RUNS.incrementAndGet();
        for (int i = 0; i < delay; i++) sink = i;
        return 1;
    }

    static class Read { static int early = work(), late = early + 1; }
    static class Constant { static final int[] TABLE = {work(), 2}; }
    static class Called { static int value = work(); static int read() { return value; } }
    static class Made { static int value = work(); final int seen = value; }
    static class Written { static volatile int value = work(); }
    static class Parent { static int value = work(); }
    static class Child extends Parent { static int copy = value; }
    interface Defaulted { int[] VALUE = {work()}; default int read() { return VALUE[0]; } }
    static class Implementer implements Defaulted { }
    static class Looped { static int value = work(); }
    static class Failing { static int value = 1 / (work() - 1); }

    private static boolean readsInLoop() {
        int sum = 0;
        for (int i = 0; i < 10; i++) if (i >= sink % 3) sum |= 1 << Looped.value;
        return sum == 2;
    }

    private static boolean fails() {
        try {
            sink = Failing.value;
            return false;
        } catch (ExceptionInInitializerError | NoClassDefFoundError _) {
            return true;
        }
    }

    static void race(int spins) {
        delay = spins;
        List<BooleanSupplier> uses = List.of(
                () -> Read.late == 2 && Read.early == 1, () -> Constant.TABLE[0] + Constant.TABLE[1] == 3,
                () -> Called.read() == 1, () -> new Made().seen == 1, () -> (Written.value = 5) == Written.value,
                () -> Child.copy == 1, () -> new Implementer().read() == 1, Initialisers::readsInLoop, Initialisers::fails);
        var arrivals = new AtomicInteger();
        Stress.inThreads(2, _ -> {
            for (int i = 0; i < uses.size(); i++) {
                Litmus.meet(arrivals, 2 * (i + 1));
                Stress.check(uses.get(i).getAsBoolean());
            }
        });
        Stress.check(RUNS.get() == uses.size());
    }
}
