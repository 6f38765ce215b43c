// Checks threads that wait, sleep, park or block while the objects they wait on move, and interrupts of each.
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class Waiting {
    interface Action { void run() throws InterruptedException; }

    static class Mailbox {
        private int[] item;

        synchronized void put(int[] value) throws InterruptedException { while (item != null) wait(); item = value; notifyAll(); }
        synchronized int[] take() throws InterruptedException { while (item == null) wait(); notifyAll(); try { return item; } finally { item = null; } }
    }

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static Thread start(Action action) {
        return Thread.ofPlatform().start(() -> {
            try { action.run(); } catch (InterruptedException e) { throw new IllegalStateException(e); }
        });
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static String outcome(Action action) {
        try {
            action.run();
            return "returned, flag " + Thread.interrupted();
        } catch (InterruptedException | RuntimeException e) {
            return e + ", flag " + Thread.interrupted();
        }
    }

    static void interrupt(String label, Thread.State state, Action action) throws InterruptedException {
        Thread.currentThread().interrupt();
        show(label + ", interrupted before", outcome(action));
        Thread thread = start(() -> show(label + ", interrupted during", outcome(action)));
        await(thread, state);
        System.gc();
        thread.interrupt();
        thread.join();
    }

    static void blockedIgnoresInterrupt() throws InterruptedException {
        Object lock = new Object();
        int hash = lock.hashCode();
        Thread blocked;
        synchronized (lock) {
            blocked = start(() -> { synchronized (lock) { show("entered", Thread.interrupted() + " " + (lock.hashCode() == hash)); } });
            await(blocked, Thread.State.BLOCKED);
            blocked.interrupt();
            System.gc();
            show("still", blocked.getState());
        }
        blocked.join();
    }

    static void deepRecursion(Object lock, int depth) throws InterruptedException {
        synchronized (lock) {
            if (depth > 0) {
                deepRecursion(lock, depth - 1);
            } else {
                boolean[] notified = {false};
                start(() -> { synchronized (lock) { System.gc(); notified[0] = true; lock.notify(); } });
                while (!notified[0]) lock.wait();
            }
        }
    }

    static long relay() throws InterruptedException {
        Mailbox mailbox = new Mailbox();
        for (int t = 0; t < 3; t++) start(() -> { for (int i = 0; i < 300; i++) mailbox.put(new int[] {i, i * i}); });
        long sum = 0;
        for (int i = 0; i < 900; i++) {
            if (i % 300 == 150) System.gc();
            sum += Arrays.stream(mailbox.take()).sum();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        Thread main = Thread.currentThread();
        interrupt("wait", Thread.State.WAITING, () -> { synchronized (lock) { lock.wait(); } });
        interrupt("timed wait", Thread.State.TIMED_WAITING, () -> { synchronized (lock) { lock.wait(Long.MAX_VALUE); } });
        interrupt("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupt("join", Thread.State.WAITING, main::join);
        interrupt("park", Thread.State.WAITING, () -> { while (!Thread.currentThread().isInterrupted()) LockSupport.park(lock); });
        show("wait without the lock", outcome(lock::wait));
        show("notify without the lock", outcome(lock::notify));
        show("negative timeout", outcome(() -> { synchronized (lock) { lock.wait(-1); } }));
        show("timeout", outcome(() -> { synchronized (lock) { lock.wait(2); } }));
        show("permit", outcome(() -> { LockSupport.unpark(main); LockSupport.park(); }));
        blockedIgnoresInterrupt();
        deepRecursion(lock, 600);
        show("held after 600 exits", Thread.holdsLock(lock));
        show("relay", relay());
    }
}
