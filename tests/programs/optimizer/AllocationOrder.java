// Checks that nothing that follows a `new` has happened when that runs out of memory.
// options: -Xmx16m
// collect-every: 4000000
public class AllocationOrder {
    static final Object LOCK = new Object();
    static Node head;
    static int made;
    /** Through a field, so that the step is not inlined into the method that catches. */
    static Runnable current;

    static final class Node { Node next; long a, b, c, d, e, f; }

    static void counting() {
        Node node = new Node();
        made++;
        node.next = head;
        head = node;
    }

    static void locking(Object lock) {
        if (lock == null) return;
        Node node = new Node();
        synchronized (lock) {
            node.next = head;
            head = node;
            made++;
        }
    }

    static void exhaust(String label) {
        made = 0;
        try {
            while (true) current.run();
        } catch (OutOfMemoryError e) {
            for (; head != null; head = head.next) made--;
        }
        System.out.println(label + ": " + made + " counted but not made, lock held: " + Thread.holdsLock(LOCK));
    }

    public static void main(String[] args) {
        current = AllocationOrder::counting;
        exhaust("counting");
        current = () -> locking(LOCK);
        exhaust("locking");
    }
}
