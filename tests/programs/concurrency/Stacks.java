// Checks threads that ask for almost no stack, and the traces of many deep stacks taken at once.
// collect-every: 16777216
import java.util.*;
import java.util.concurrent.*;

public class Stacks {
    static final int THREADS = 160;
    static final CountDownLatch arrived = new CountDownLatch(THREADS);
    static final Semaphore gate = new Semaphore(0);

    static int descend(int depth, Runnable bottom) {
        if (depth > 0) return descend(depth - 1, bottom) + 1;
        bottom.run();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Thread tiny = new Thread(null, () -> System.out.println("tiny stack: " + descend(100, () -> { })), "tiny", 1);
        tiny.start();
        tiny.join();

        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> descend(1000, () -> { arrived.countDown(); gate.acquireUninterruptibly(); })).start();
        }
        arrived.await();
        System.out.println("deep traces: " + Thread.getAllStackTraces().values().stream().filter(trace -> trace.length > 1000).count());
        gate.release(THREADS);
    }
}
