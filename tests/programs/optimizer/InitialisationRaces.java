// Checks that initialisation checks are neither hoisted nor dropped, and that other threads wait for an initialiser.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;

public class InitialisationRaces {
    static final List<String> events = Collections.synchronizedList(new ArrayList<>());
    static final AtomicInteger runs = new AtomicInteger();
    static final int THREADS = 4;
    static CountDownLatch arrived;
    static FutureTask<Integer> outsider;

    static void show(String label, Object value) {
        System.out.println(label + ": " + value + " " + events);
        events.clear();
    }

    /** Keeps an initialiser running until the other threads have had time to run into it. */
    static void linger() {
        try {
            arrived.await();
            Thread.sleep(50);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static class Slow {
        static int value = 1;
        static { runs.incrementAndGet(); linger(); System.gc(); value = 2; }
        final int seen = value;
        static int read() { return value; }
    }
    static class SlowChild extends Slow { static int copy = value; }
    static class Doomed {
        static int value = 1;
        static { linger(); if (value == 1) throw new IllegalStateException("doomed"); }
    }

    /** An instance escapes its class's initialiser, so running an instance method proves nothing about the class. */
    static class Escaping implements Callable<Integer> {
        static int value = 1;
        static {
            Escaping early = new Escaping();
            events.add("own thread sees " + early.call());
            outsider = new FutureTask<>(early);
            new Thread(outsider).start();
            linger();
            value = 2;
        }
        @Override public Integer call() { return value; }
    }

    /** The subclass finishes initialising while its superclass is still at it. */
    static class Parent { static final Child FIRST = new Child(); static final int LIMIT = Integer.parseInt("5"); }
    static class Child extends Parent { static final int SEEN = LIMIT; static int limit() { return LIMIT; } }

    static class Survivor {
        static int value = 3;
        static { survivor = new Survivor(); if (value == 3) throw new IllegalStateException(); }
        int plain() { return 4; }
        int usesStatic() { return value; }
    }
    static Survivor survivor;

    static class InLoop { static int value = 1; static { events.add("InLoop"); } }
    static class Never { static int value = 1; static { events.add("Never"); } }
    static class OnBranch { static int value = 1; static { events.add("OnBranch"); } }
    static class EmptyCall { static { events.add("EmptyCall"); } static void nothing() { } }
    static class UnusedObject { static { events.add("UnusedObject"); } }
    static class UnusedRead { static int value; static { events.add("UnusedRead"); } }

    static int placement(int zero) {
        int sum = 0;
        for (int i = 0; i < zero; i++) sum += Never.value;
        for (int i = 0; i < 3; i++) { events.add("turn " + i); if (i > 0) sum += InLoop.value; }
        if (zero != 0) sum += OnBranch.value;
        events.add("joined");
        sum += OnBranch.value;
        EmptyCall.nothing();
        new UnusedObject();
        int unused = UnusedRead.value;
        return sum;
    }

    static String outcome(Callable<?> action) {
        try { return "" + action.call(); } catch (Throwable e) { return e.getClass().getSimpleName(); }
    }

    static List<String> race(List<Callable<?>> actions) throws InterruptedException {
        arrived = new CountDownLatch(actions.size());
        Queue<String> outcomes = new ConcurrentLinkedQueue<>();
        List<Thread> threads = new ArrayList<>();
        for (var action : actions) threads.add(Thread.ofPlatform().start(() -> { arrived.countDown(); outcomes.add(outcome(action)); }));
        for (Thread thread : threads) thread.join();
        return outcomes.stream().sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        show("placement", placement(args.length));
        show("race", race(List.of(() -> Slow.value, () -> Slow.read(), () -> new Slow().seen, () -> SlowChild.copy)) + " runs " + runs);
        show("failing race", race(Collections.nCopies(THREADS, () -> Doomed.value)));
        show("escaped instance", Escaping.value + " " + outsider.get());
        show("subclass first", Parent.LIMIT + " " + Child.SEEN + " " + Child.limit());
        show("failed class", outcome(() -> Survivor.value) + " " + outcome(() -> survivor.plain()) + " " + outcome(() -> survivor.usesStatic()));
    }
}
