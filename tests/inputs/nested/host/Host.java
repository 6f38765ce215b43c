import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.zip.ZipInputStream;

/** Loads a plug-in from a jar within its own, keeps what the argument names, and tells when the loader goes. */
public class Host extends ClassLoader {
    private static final Semaphore RESUME = new Semaphore(0);
    private static WeakReference<Host> loader;
    private static Object held;

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (var entries = new ZipInputStream(Host.class.getResourceAsStream("lib/plugin.jar"))) {
            for (var entry = entries.getNextEntry(); entry != null; entry = entries.getNextEntry()) {
                if (entry.getName().equals(name.replace('.', '/') + ".class")) {
                    byte[] bytes = entries.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                }
            }
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
        throw new ClassNotFoundException(name);
    }

    private static Thread pausedThread(Class<?> plugin, Thread.Builder builder) throws Exception {
        var pause = new AtomicReference<MethodHandle>(MethodHandles.publicLookup().unreflect(plugin.getMethod("pause", Semaphore.class)));
        Thread thread = builder.start(() -> {
            try {
                pause.getAndSet(null).invokeExact(RESUME);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        while (!RESUME.hasQueuedThreads() || thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        return thread;
    }

    private static void load(String sort) throws Exception {
        var host = new Host();
        loader = new WeakReference<>(host);
        Class<?> plugin = host.loadClass("plugin.Plugin");
        held = switch (sort) {
            case "frame" -> pausedThread(plugin, Thread.ofPlatform());
            case "suspended" -> pausedThread(plugin, Thread.ofVirtual());
            default -> plugin.getMethod("make", String.class).invoke(null, sort);
        };
    }

    private static void use() throws Exception {
        switch (held) {
            case null -> {}
            case Supplier<?> supplier -> System.out.println(supplier.get());
            case Throwable throwable -> System.out.println(throwable.getStackTrace()[0]);
            case Thread thread -> {
                RESUME.release();
                thread.join();
            }
            default -> {
                Class<?> plugin = held instanceof Class<?> type ? type : held.getClass().componentType().componentType();
                System.out.println(((Supplier<?>) plugin.getConstructor().newInstance()).get());
            }
        }
    }

    private static boolean isUnloaded() {
        for (int i = 0; i < 3; i++) System.gc();
        return loader.get() == null;
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("stay")) {
            load("lambda");
            System.out.println(isUnloaded());
            use();
            return;
        }
        // The second loader finds that the first has had the compiled code.
        for (int round = 0; round < 2; round++) {
            load(args[0]);
            System.out.println("unloaded while held: " + isUnloaded());
            use();
            held = null;
            System.out.println("unloaded once dropped: " + isUnloaded());
        }
    }
}
