import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fills one of the runtime's tables and empties it again, with young collections to measure before and meanwhile. */
final class Tables {
    private static final int GARBAGE_PER_ENTRY = 256;
    /** One object in this many outlives the rest, so that no large part of a table is wholly free. */
    private static final int SPARSENESS = 100;

    private static Object[] objects;
    private static volatile Object garbage;

    private static void measure(int count) {
        System.out.println("measuring");
        for (int i = 0; i < count; i++) garbage = new byte[GARBAGE_PER_ENTRY];
        System.out.println("measuring");
    }

    private static void printMemory() throws IOException {
        System.gc();
        System.out.println(Files.readString(Path.of("/proc/self/status")));
    }

    /** An object that is both hashed and locked needs a monitor. */
    private static int hashLocked(Object object) {
        synchronized (object) {
            return System.identityHashCode(object);
        }
    }

    private static void await(Object lock) {
        synchronized (lock) {
            try {
                lock.wait();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private static Object make(String sort, int number) {
        return switch (sort) {
            case "strings" -> ("entry " + number).intern();
            case "monitors" -> {
                int[] object = new int[1];
                object[0] = hashLocked(object);
                yield object;
            }
            case "waiters" -> Thread.ofVirtual().start(() -> await(Thread.currentThread()));
            default -> throw new IllegalArgumentException(sort);
        };
    }

    private static void check(int step) {
        for (int i = 0; i < objects.length; i += step) {
            switch (objects[i]) {
                case String text -> Stress.check(text == ("entry " + i).intern());
                case int[] object -> Stress.check(object[0] == hashLocked(object));
                default -> Stress.check(((Thread) objects[i]).isAlive());
            }
        }
    }

    private static void release(Object object) throws InterruptedException {
        if (object instanceof Thread thread) {
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
            synchronized (thread) {
                thread.notify();
            }
            thread.join();
        }
    }

    static void run(String sort, int count) throws IOException, InterruptedException {
        measure(count);
        printMemory();
        objects = new Object[count];
        for (int i = 0; i < count; i++) {
            objects[i] = make(sort, i);
            if (i % 4 == 0 && !sort.equals("waiters")) make(sort, -1 - i);
        }
        System.gc();
        check(1);
        measure(count);
        check(1);
        for (int i = 0; i < count; i++) {
            if (i % SPARSENESS != 0) {
                release(objects[i]);
                objects[i] = null;
            }
        }
        printMemory();
        check(SPARSENESS);
    }
}
