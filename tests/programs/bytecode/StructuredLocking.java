// A method may exit only the monitors that it has entered, and must exit all of them (JVMS 2.11.10).
// collect-every: 4096
import java.util.function.BiConsumer;

public class StructuredLocking {
    static String outcome(BiConsumer<Object, Object> method, Object first, Object second) {
        Locks.caught = 0;
        String outcome = "returns";
        try {
            method.accept(first, second);
        } catch (IllegalMonitorStateException e) {
            outcome = e + " in " + e.getStackTrace()[0].getMethodName();
        } catch (RuntimeException e) {
            outcome = e.getClass().getName();
        }
        return outcome + (Locks.caught != 0 ? ", having caught" : "") + (Thread.holdsLock(first) ? ", first held" : "")
                + (Thread.holdsLock(second) ? ", second held" : "") + (Thread.holdsLock(Locks.class) ? ", own held" : "");
    }

    static void check(String name, BiConsumer<Object, Object> method) {
        Object first = new Object(), second = new Object();
        System.out.println(name + ": " + outcome(method, first, second));
        synchronized (first) {
            System.out.println("  under the caller's lock: " + outcome(method, first, second));
        }
        if (Thread.holdsLock(first)) System.out.println("  the caller is left with it");
    }

    /** A virtual thread that has to wait for its method's lock takes that another way. */
    static void contended(String name, BiConsumer<Object, Object> method) throws InterruptedException {
        Object first = new Object(), second = new Object();
        String[] outcome = new String[1];
        Thread thread = Thread.ofVirtual().unstarted(() -> outcome[0] = outcome(method, first, second));
        synchronized (first) {
            synchronized (Locks.class) {
                thread.start();
                while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            }
            Thread.sleep(5);
        }
        thread.join();
        System.out.println(name + ", contended: " + outcome[0]);
    }

    public static void main(String[] args) throws InterruptedException {
        Locks.OWN = Locks.class;
        check("returns", Locks::returns);
        check("throws_", Locks::throws_);
        check("exitsOnce", Locks::exitsOnce);
        check("exitsOnly", Locks::exitsOnly);
        check("exitsTwice", Locks::exitsTwice);
        check("exitsOther", Locks::exitsOther);
        check("exitsNull", Locks::exitsNull);
        check("crosses", Locks::crosses);
        check("loops", Locks::loops);
        check("catchesReturn", Locks::catchesReturn);
        check("locksNew", Locks::locksNew);
        check("ownExited", Locks::ownExited);
        check("ownExitedThrows", Locks::ownExitedThrows);
        check("ownRetaken", Locks::ownRetaken);
        check("ownSwapped", Locks::ownSwapped);
        check("ownReentered", Locks::ownReentered);
        check("ownAndOther", Locks::ownAndOther);
        check("ownCatchesReturn", Locks::ownCatchesReturn);
        contended("loops", Locks::loops);
        contended("returns", Locks::returns);
        contended("ownRetaken", Locks::ownRetaken);
        contended("ownAndOther", Locks::ownAndOther);
    }
}
