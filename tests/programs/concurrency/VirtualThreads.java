// Virtual threads give up their carrier wherever HotSpot's do: with one carrier, anything else would hang.
// options: -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
// collect-every: 262144
import java.lang.invoke.*;
import java.lang.reflect.Proxy;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreads {
    interface Task { void run() throws Throwable; }

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static Thread start(Task task) {
        return Thread.startVirtualThread(() -> {
            try { task.run(); } catch (Throwable e) { show("thrown", e); }
        });
    }

    static Thread reaching(Thread.State state, Task task) {
        Thread thread = start(task);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    public static void main(String[] args) throws Exception {
        frames();
        indirectCalls();
        monitors();
        waiting();
        traces();
        pinning();
        scopedValues();
        sockets();
    }

    /** Every kind of value must come back, also from arguments that are passed on the stack. */
    static String descend(int depth, long a, double b, String c, float d, int[] e, Object f, Object g, Object h,
            Object i, Object j, Object k, Object l, Object m, String n) {
        String own = c + depth;
        if (depth % 16 == 0) Thread.yield();
        if (depth == 0) return a + " " + b + " " + d + " " + e[0] + " " + n;
        String below = descend(depth - 1, a + 1, b + 1, c, d + 1, new int[] {e[0] + 1}, f, g, h, i, j, k, l, m, new String(n));
        if (depth % 50 == 0) LockSupport.parkNanos(1000);
        return own.equals(c + depth) && m.equals(List.of(c)) ? below : "damaged at " + depth;
    }

    static void frames() throws Exception {
        String[] results = new String[20];
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < results.length; index++) {
            int id = index;
            threads.add(start(() -> results[id] = descend(id * 20, 1L << 40, 0.5, "t" + id, 1, new int[1],
                    1, 2, 3, 4, 5, 6, 7, List.of("t" + id), "n" + id)));
        }
        for (Thread thread : threads) thread.join();
        show("frames", List.of(results));
        start(() -> { try { overflow(0); } catch (StackOverflowError e) { Thread.sleep(1); show("overflow", "caught"); } }).join();
    }

    static int overflow(int depth) {
        if (depth % 5000 == 0) Thread.yield();
        return overflow(depth + 1) + 1;
    }

    public static long take(BlockingQueue<Long> queue) throws InterruptedException { return queue.take() + 1; }

    public record Taker(long value) {
        public Taker(BlockingQueue<Long> queue) throws InterruptedException { this(take(queue)); }
    }

    static void indirectCalls() throws Exception {
        BlockingQueue<Long> queue = new SynchronousQueue<>();
        Thread taker = start(() -> {
            var method = VirtualThreads.class.getMethod("take", BlockingQueue.class);
            show("reflection", method.invoke(null, queue));
            show("constructor", Taker.class.getConstructor(BlockingQueue.class).newInstance(queue));
            show("handle", (long) MethodHandles.lookup().unreflect(method).invokeExact(queue));
            var proxy = (Callable<?>) Proxy.newProxyInstance(VirtualThreads.class.getClassLoader(),
                    new Class<?>[] {Callable.class}, (self, called, arguments) -> method.invoke(null, queue));
            show("proxy", proxy.call());
        });
        for (long value = 0; value < 4; value++) {
            long given = value;
            start(() -> queue.put(given)).join();
        }
        taker.join();
    }

    static int counter;

    static synchronized void countInMethod() {
        int seen = counter;
        Thread.yield();
        counter = seen + 1;
    }

    static void monitors() throws Exception {
        Object lock = new Object();
        CountDownLatch gate = new CountDownLatch(1);
        Thread owner = reaching(Thread.State.WAITING, () -> {
            synchronized (lock) { synchronized (lock) { gate.await(); } show("kept", Thread.holdsLock(lock)); }
        });
        Thread entrant = reaching(Thread.State.BLOCKED, () -> {
            show("not inherited from the carrier", Thread.holdsLock(lock));
            synchronized (lock) { show("entered", Thread.holdsLock(lock)); }
        });
        start(gate::countDown);
        owner.join();
        entrant.join();

        Runnable count = () -> {
            double sum = 0;
            for (int round = 0; round < 20; round++) {
                countInMethod();
                synchronized (VirtualThreads.class) { countInMethod(); sum += round * 0.5; }
            }
            if (sum != 95) show("lost a register", sum);
        };
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < 30; index++) threads.add((index < 2 ? Thread.ofPlatform() : Thread.ofVirtual()).start(count));
        for (Thread thread : threads) thread.join();
        show("counted", counter);
    }

    static int turn;

    static void waiting() throws Exception {
        Object lock = new Object();
        Thread notified = reaching(Thread.State.WAITING, () -> {
            synchronized (lock) { synchronized (lock) { lock.wait(); } show("notified", Thread.holdsLock(lock)); }
        });
        synchronized (lock) {
            lock.notify();
            show("once notified", notified.getState());
        }
        notified.join();
        start(() -> { synchronized (lock) { lock.wait(2); show("timed out", Thread.holdsLock(lock)); } }).join();
        Thread interrupted = reaching(Thread.State.TIMED_WAITING, () -> {
            synchronized (lock) {
                try { lock.wait(1_000_000); } finally { show("interrupted", Thread.holdsLock(lock) + " " + Thread.interrupted()); }
            }
        });
        interrupted.interrupt();
        interrupted.join();
        start(() -> lock.wait()).join();

        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < 6; index++) {
            int id = index;
            threads.add((id == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> {
                for (int round = 0; round < 50; round++) {
                    synchronized (lock) {
                        try { while (turn % 6 != id) lock.wait(id % 2); } catch (InterruptedException e) { return; }
                        turn++;
                        lock.notifyAll();
                    }
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        show("turns", turn);
    }

    static volatile boolean isSpinning, mayStop;

    static void spin() {
        isSpinning = true;
        while (!mayStop) {}
    }

    static void traces() throws Exception {
        start(() -> {
            Thread.yield();
            show("own trace", names(new Throwable().getStackTrace()));
            show("walk", StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()));
        }).join();
        Thread parked = reaching(Thread.State.WAITING, LockSupport::park);
        show("parked", names(parked.getStackTrace()));
        LockSupport.unpark(parked);
        Object lock = new Object();
        synchronized (lock) {
            show("blocked", names(reaching(Thread.State.BLOCKED, () -> { synchronized (lock) { turn++; } }).getStackTrace()));
        }
        Thread spinning = start(VirtualThreads::spin);
        while (!isSpinning) Thread.yield();
        show("mounted", names(spinning.getStackTrace()));
        Thread.getAllStackTraces().forEach((thread, trace) -> {
            if (thread.getName().startsWith("ForkJoinPool-1-worker")) show("carrier", names(trace).subList(0, 2));
        });
        mayStop = true;
        spinning.join();
        show("ended", names(spinning.getStackTrace()));
    }

    static class SlowToInitialize {
        static final String STATE;
        static {
            LockSupport.parkNanos(1_000_000);
            Thread.yield();
            synchronized (SlowToInitialize.class) {
                try { SlowToInitialize.class.wait(1); } catch (InterruptedException e) { show("pinned", e); }
            }
            STATE = "initialised";
        }
    }

    static void pinning() throws Exception {
        start(() -> show("pinned", SlowToInitialize.STATE)).join();
    }

    static void scopedValues() throws Exception {
        ScopedValue<Integer> id = ScopedValue.newInstance();
        List<Future<Integer>> results = new ArrayList<>();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int index = 0; index < 5; index++) {
                var binding = ScopedValue.where(id, index);
                results.add(executor.submit(() -> binding.call(() -> {
                    int before = id.get();
                    Thread.sleep(1);
                    return before * 10 + id.get();
                })));
            }
        }
        show("scoped values", results.stream().map(Future::resultNow).toList() + " " + id.isBound());
    }

    static void sockets() throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Thread echo = start(() -> {
                try (var socket = server.accept()) { socket.getOutputStream().write(socket.getInputStream().read() + 1); }
            });
            start(() -> {
                try (var socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
                    Thread.sleep(1);
                    socket.getOutputStream().write(41);
                    show("socket", socket.getInputStream().read());
                }
            }).join();
            echo.join();
        }
    }
}
