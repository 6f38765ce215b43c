import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Makes a short chain and then a long one, and prints how much processor time it takes to follow each. */
final class Chains extends ClassLoader {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final byte[] LINK = Churn.bytes("Chains$Link"), TOKEN = Churn.bytes("Chains$Token"), USER = Churn.bytes("Chains$User");

    /** Gives what it was given before. */
    public static class Link implements Function<Object, Object> {
        static Object next;

        @Override
        public Object apply(Object other) {
            Object previous = next;
            next = other;
            return previous;
        }
    }

    public static class Token {
        public static Token none(Chains a, Churn b, Heaps c, Initialisers d, Litmus e, Stress f, Tables g) {
            return null;
        }
    }

    /** Its loader and its parent must agree on each class that the method names. */
    public static class User {
        static final Token TOKEN = Token.none(null, null, null, null, null, null, null);

        public User() {}
    }

    private Chains(ClassLoader parent) {
        super(parent);
    }

    private Class<?> define(byte[] bytes) {
        return defineClass(null, bytes, 0, bytes.length);
    }

    @SuppressWarnings("unchecked")
    private static Function<Object, Object> instance(Object link) throws ReflectiveOperationException {
        return (Function<Object, Object>) (link instanceof Class<?> type ? type.getConstructor().newInstance() : link);
    }

    /** Each loader is reached only from the one before: by turns through an instance, and through a class. */
    private static Object linkLoaders(int length) throws ReflectiveOperationException {
        List<Class<?>> links = new ArrayList<>();
        for (int i = 0; i < length; i++) links.add(new Chains(null).define(LINK));
        Collections.shuffle(links, new Random(1));
        for (int i = 1; i < length; i++) instance(links.get(i - 1)).apply(i % 2 == 0 ? links.get(i) : instance(links.get(i)));
        return links.getFirst();
    }

    private static long loaders(int length) throws ReflectiveOperationException {
        Object link = linkLoaders(length);
        long start = THREADS.getCurrentThreadCpuTime();
        System.gc();
        long spent = THREADS.getCurrentThreadCpuTime() - start;
        for (int i = 0; i < length; i++) link = instance(link).apply(null);
        Stress.check(link == null);
        return spent;
    }

    private static long constraints(int length) throws ReflectiveOperationException {
        List<Object> users = new ArrayList<>();
        long start = THREADS.getCurrentThreadCpuTime();
        for (int i = 0; i < length; i++) {
            Chains parent = new Chains(null);
            parent.define(TOKEN);
            users.add(new Chains(parent).define(USER).getConstructor().newInstance());
        }
        Stress.check(users.size() == length);
        return THREADS.getCurrentThreadCpuTime() - start;
    }

    /** Each thread holds a lock and wants that of the one before. */
    private static long threads(int length) throws InterruptedException {
        Object[] locks = new Object[length + 1];
        Arrays.setAll(locks, _ -> new Object());
        Thread[] threads = new Thread[length];
        long spent;
        synchronized (locks[0]) {
            for (int i = 0; i < length; i++) {
                Object own = locks[i + 1], wanted = locks[i];
                threads[i] = Thread.ofPlatform().start(() -> {
                    synchronized (own) {
                        synchronized (wanted) {
                            Thread.yield();
                        }
                    }
                });
                while (threads[i].getState() != Thread.State.BLOCKED) LockSupport.parkNanos(50_000);
            }
            long[] ids = Arrays.stream(threads).mapToLong(Thread::threadId).toArray();
            long start = THREADS.getCurrentThreadCpuTime();
            Stress.check(THREADS.findDeadlockedThreads() == null && THREADS.findMonitorDeadlockedThreads() == null);
            ThreadInfo[] infos = THREADS.getThreadInfo(ids, true, true);
            spent = THREADS.getCurrentThreadCpuTime() - start;
            for (int i = 1; i < length; i++) {
                Stress.check(infos[i].getLockOwnerId() == ids[i - 1] && infos[i].getLockedMonitors().length == 1);
            }
        }
        for (Thread thread : threads) thread.join();
        return spent;
    }

    static void run(String sort, int longest) throws ReflectiveOperationException, InterruptedException {
        // The first is only to load and link what the others use.
        for (int length : new int[] {2, longest / 16, longest}) {
            long nanos = switch (sort) {
                case "loaders" -> loaders(length);
                case "constraints" -> constraints(length);
                case "threads" -> threads(length);
                default -> throw new IllegalArgumentException(sort);
            };
            System.out.println("microseconds: " + nanos / 1000);
        }
    }
}
