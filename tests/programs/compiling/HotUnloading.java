// Checks that code which is compiled at run time keeps no class loaded, that it lasts while it has a frame, and that
// compiling it asks a loader for nothing.
import java.io.IOException;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.function.IntUnaryOperator;

public class HotUnloading {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.identity(int.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    public static final Semaphore ARRIVED = new Semaphore(0), RELEASED = new Semaphore(0);

    public static class Plugin implements IntUnaryOperator {
        static final int[] FACTOR = {3};

        @Override
        public int applyAsInt(int number) {
            return number == Integer.MIN_VALUE ? Unneeded.value() : triple(number);
        }

        public static int triple(int number) {
            return FACTOR[0] * number;
        }

        public static int waitIfNegative(int number) {
            int before = triple(number);
            if (number < 0) {
                ARRIVED.release();
                RELEASED.acquireUninterruptibly();
            }
            return before + triple(number);
        }
    }

    public static class Unneeded {
        public static int value() {
            return 0;
        }
    }

    static class Loader extends ClassLoader {
        final TreeSet<String> asked = new TreeSet<>();

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("HotUnloading$")) asked.add(name);
            return super.loadClass(name, resolve);
        }

        Class<?> plugin() throws IOException {
            byte[] bytes = HotUnloading.class.getResourceAsStream("HotUnloading$Plugin.class").readAllBytes();
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static int apply(IntUnaryOperator operator, int number) {
        return operator.applyAsInt(number) + 1;
    }

    static long heat(IntUnaryOperator operator) {
        long sum = 0;
        for (int i = 0; i < 2000; i++) sum += apply(operator, i);
        return sum;
    }

    static int invoke(int number) {
        try {
            return (int) INVOKER.invokeExact(number);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static boolean isCollected(WeakReference<?> reference) throws InterruptedException {
        for (int i = 0; i < 10 && reference.get() != null; i++) {
            System.gc();
            Thread.sleep(10);
        }
        return reference.get() == null;
    }

    static WeakReference<?> asReceiver() throws Exception {
        Loader loader = new Loader();
        System.out.println("as a receiver: " + heat((IntUnaryOperator) loader.plugin().getConstructor().newInstance()) + " " + loader.asked);
        return new WeakReference<>(loader);
    }

    static WeakReference<?> asTarget(String method) throws Exception {
        Loader loader = new Loader();
        SITE.setTarget(MethodHandles.lookup().unreflect(loader.plugin().getMethod(method, int.class)));
        System.out.println("as a target: " + heat(HotUnloading::invoke));
        return new WeakReference<>(loader);
    }

    static void whileWaiting(Thread.Builder builder) throws Exception {
        WeakReference<?> loader = asTarget("waitIfNegative");
        Thread thread = builder.start(() -> System.out.println("goes on: " + invoke(-7)));
        ARRIVED.acquire();
        SITE.setTarget(MethodHandles.identity(int.class));
        System.out.println("unloaded under a frame: " + isCollected(loader));
        // New code would take the place of the frame's, had that been freed.
        asReceiver();
        RELEASED.release();
        thread.join();
        System.out.println("unloaded after it: " + isCollected(loader));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3; i++) System.out.println("unloaded: " + isCollected(asReceiver()) + " " + heat(number -> number));
        WeakReference<?> loader = asTarget("triple");
        SITE.setTarget(MethodHandles.identity(int.class));
        System.out.println("unloaded: " + isCollected(loader) + " " + heat(HotUnloading::invoke));
        whileWaiting(Thread.ofPlatform());
        whileWaiting(Thread.ofVirtual());
    }
}
