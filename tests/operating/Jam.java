import java.util.*;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.*;

/**
 * Threads that are stuck in every way: two deadlocks, and two that only wait. A block that is waited for has one line,
 * since HotSpot's interpreter gives the line of its first statement.
 */
class Jam {
    static final class Account {
        synchronized void pay(Account other) {
            BOTH_HOLD_ONE.arriveAndAwaitAdvance();
            other.receive();
        }

        void receive() {
            synchronized (this) { Service.sink = this; }
        }
    }

    static final class Shelf {}

    static final class Mailbox {}

    static final Phaser BOTH_HOLD_ONE = new Phaser(4);
    static final Map<Thread, Thread.State> GOALS = new HashMap<>();

    static void start() {
        Account first = new Account(), second = new Account();
        start("jam-payer", Thread.State.BLOCKED, () -> first.pay(second));
        start("jam-payee", Thread.State.BLOCKED, () -> second.pay(first));
        var lock = new ReentrantLock();
        var shelf = new Shelf();
        start("jam-stocker", Thread.State.WAITING, () -> stock(shelf, lock));
        start("jam-counter", Thread.State.BLOCKED, () -> count(shelf, lock));
        start("jam-reader", Thread.State.WAITING, () -> await(new Mailbox(), new Shelf()));
        start("jam-sleeper", Thread.State.TIMED_WAITING, Jam::doze);
        while (!lock.hasQueuedThreads()) Thread.yield();
        GOALS.forEach((thread, state) -> {
            while (thread.getState() != state) Thread.yield();
        });
    }

    static void start(String name, Thread.State goal, Runnable task) {
        GOALS.put(Thread.ofPlatform().daemon().name(name).start(task), goal);
    }

    static void stock(Shelf shelf, Lock lock) {
        synchronized (shelf) {
            BOTH_HOLD_ONE.arriveAndAwaitAdvance();
            lock.lock();
        }
    }

    static void count(Shelf shelf, Lock lock) {
        lock.lock();
        BOTH_HOLD_ONE.arriveAndAwaitAdvance();
        synchronized (shelf) { Service.sink = shelf; }
    }

    static void await(Mailbox mailbox, Shelf shelf) {
        Service.sink = List.of(mailbox, shelf);
        synchronized (shelf) {
            synchronized (mailbox) {
                try {
                    mailbox.wait();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
    }

    static synchronized void doze() {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
