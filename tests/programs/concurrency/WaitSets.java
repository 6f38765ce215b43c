// A thread leaves the wait set when it times out or is interrupted (JLS 17.2.1), and not only when it has the monitor
// again. So a notification goes to one that still waits.
import java.lang.Thread.State;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

public class WaitSets {
    record Waiter(Thread thread, AtomicReference<String> outcome) {
        static Waiter start(Thread.Builder builder, Object lock, long millis) {
            var outcome = new AtomicReference<>("still waits");
            return new Waiter(builder.start(() -> {
                synchronized (lock) {
                    try {
                        lock.wait(millis);
                        outcome.set(Thread.interrupted() ? "returns, interrupted" : "returns");
                    } catch (InterruptedException e) {
                        outcome.set("throws");
                    }
                }
            }), outcome);
        }

        /** False if it has ended instead. */
        boolean reaches(State state) throws InterruptedException {
            while (thread.getState() != state && thread.isAlive()) Thread.sleep(1);
            return thread.isAlive();
        }

        String end() throws InterruptedException {
            thread.join(5000);
            return outcome.get();
        }
    }

    static String timeOut(Thread.Builder first, Thread.Builder second) throws InterruptedException {
        // On a slow machine the time may be up before the scene is set.
        for (long millis = 30; ; millis *= 2) {
            Object lock = new Object();
            Waiter impatient = Waiter.start(first, lock, millis);
            impatient.reaches(State.TIMED_WAITING);
            Waiter patient = Waiter.start(second, lock, 0);
            patient.reaches(State.WAITING);
            boolean isSet;
            synchronized (lock) {
                isSet = impatient.outcome.get().equals("still waits") && impatient.reaches(State.BLOCKED);
                Thread.sleep(20);
                System.gc();
                lock.notify();
            }
            if (isSet) return impatient.end() + "; " + patient.end();
        }
    }

    static String interrupt(Thread.Builder first, Thread.Builder second) throws InterruptedException {
        Object lock = new Object();
        Waiter interrupted = Waiter.start(first, lock, 0);
        interrupted.reaches(State.WAITING);
        Waiter patient = Waiter.start(second, lock, 0);
        patient.reaches(State.WAITING);
        synchronized (lock) {
            interrupted.thread.interrupt();
            interrupted.reaches(State.BLOCKED);
            Thread.sleep(20);
            lock.notify();
        }
        return interrupted.end() + "; " + patient.end();
    }

    static String notifyThenInterrupt(Thread.Builder builder) throws InterruptedException {
        Object lock = new Object();
        Waiter waiter = Waiter.start(builder, lock, 0);
        waiter.reaches(State.WAITING);
        synchronized (lock) {
            lock.notify();
            waiter.thread.interrupt();
            System.gc();
        }
        return waiter.end();
    }

    static boolean isBlockedOnceNotified() throws InterruptedException {
        boolean always = true;
        for (int round = 0; round < 20; round++) {
            Object lock = new Object();
            Waiter waiter = Waiter.start(Thread.ofPlatform().daemon(), lock, 0);
            waiter.reaches(State.WAITING);
            synchronized (lock) {
                lock.notify();
                always &= waiter.thread.getState() == State.BLOCKED;
            }
            waiter.end();
        }
        return always;
    }

    public static void main(String[] args) throws InterruptedException {
        List<Thread.Builder> builders = List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual());
        List<String> names = List.of("platform", "virtual");
        for (int first = 0; first < 2; first++) {
            for (int second = 0; second < 2; second++) {
                String pair = names.get(first) + " before " + names.get(second);
                System.out.println(pair + ", timed out: " + timeOut(builders.get(first), builders.get(second)));
                System.out.println(pair + ", interrupted: " + interrupt(builders.get(first), builders.get(second)));
            }
            System.out.println(names.get(first) + ", notified first: " + notifyThenInterrupt(builders.get(first)));
        }
        System.out.println("blocked once notified: " + isBlockedOnceNotified());
    }
}
