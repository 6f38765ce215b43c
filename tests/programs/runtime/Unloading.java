// Checks that each way of holding a class keeps it loaded and whole, and that it goes once the hold is dropped.
// collect-every: 262144
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

public class Unloading {
    public static class Plugin implements Supplier<Object> {
        public static List<Object> state = new ArrayList<>(List.of("state"));
        public static Plugin self = new Plugin();

        public static String read() { return "static " + state; }
        public static Supplier<String> lambda() { return () -> "lambda " + state; }
        public static Throwable failure() { return new IllegalStateException(); }
        public static Object frame() { return StackWalker.getInstance().walk(frames -> frames.findFirst().get()); }
        @Override public Object get() { return "instance " + state; }
    }

    public static class Child extends Plugin { }

    /** While it waits, nothing but its frame refers to its class. */
    public static class Waiter {
        public static Semaphore gate = new Semaphore(0);
        public static List<Object> state = new ArrayList<>(List.of("state"));

        public static String await() { gate.acquireUninterruptibly(); return "frame " + state; }
    }

    public static class Finalizable {
        public static List<Object> state = new ArrayList<>(List.of("state"));
        public static Queue<Object> graveyard;

        @Override @SuppressWarnings("removal") protected void finalize() { graveyard.add(this); }
        @Override public String toString() { return "revived " + state; }
    }

    public interface Service { }

    /** Defines one class itself, and once asks {@code helper} for {@link Plugin}. */
    static class Loader extends ClassLoader {
        final String own;
        ClassLoader helper;

        Loader(Class<?> own, ClassLoader helper) {
            this.own = own.getName();
            this.helper = helper;
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (findLoadedClass(name) instanceof Class<?> known) return known;
            if (name.equals(own)) return defineClass(name, bytes(name), 0, bytes(name).length);
            if (helper == null || !name.endsWith("Plugin")) return super.loadClass(name, resolve);
            try { return helper.loadClass(name); } finally { helper = null; }
        }
    }

    static byte[] bytes(String name) {
        try (var in = Unloading.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    interface Step<T> { Object apply(T input) throws Throwable; }

    static Object held;
    static Reference<Class<?>> watched;

    static Class<?> copy(Class<?> original) throws Exception {
        return Class.forName(original.getName(), true, new Loader(original, null));
    }

    static Class<?> hidden(Class<?> original, MethodHandles.Lookup.ClassOption... options) throws Exception {
        return MethodHandles.lookup().defineHiddenClass(bytes(original.getName()), true, options).lookupClass();
    }

    static void hold(Callable<Class<?>> define, Step<Class<?>> take) throws Throwable {
        Class<?> defined = define.call();
        watched = new WeakReference<>(defined);
        held = take.apply(defined);
    }

    /** Classes that are defined afterwards would take the place of one that had been freed too soon. */
    static boolean isUnloaded(int attempts) throws Exception {
        for (int i = 0; i < attempts && !watched.refersTo(null); i++) {
            System.gc();
            copy(Child.class);
            Thread.sleep(i);
        }
        return watched.refersTo(null);
    }

    @SuppressWarnings("unchecked")
    static <T> String use(Step<T> use) throws Throwable {
        try { return String.valueOf(use.apply((T) held)); } finally { held = null; }
    }

    static <T> void check(String label, Callable<Class<?>> define, Step<Class<?>> take, Step<T> use) throws Throwable {
        hold(define, take);
        boolean wasKept = !isUnloaded(2);
        String result = use(use);
        System.out.println(label + ": kept " + wasKept + ", " + result + ", then unloaded " + isUnloaded(100));
    }

    static <T> void check(String label, Step<Class<?>> take, Step<T> use) throws Throwable {
        check(label, () -> copy(Plugin.class), take, use);
    }

    static Object create(Class<?> type) throws Exception { return type.getConstructor().newInstance(); }
    static Object call(Class<?> type, String name) throws Exception { return type.getMethod(name).invoke(null); }

    record Suspended(Semaphore gate, Thread thread, CompletableFuture<Object> result) {
        static Suspended start(Class<?> waiter, Thread.Builder builder) throws Exception {
            var pending = new ArrayDeque<>(List.of(MethodHandles.publicLookup().unreflect(waiter.getMethod("await"))));
            var result = new CompletableFuture<Object>();
            Thread thread = builder.start(() -> {
                try { result.complete((String) pending.remove().invokeExact()); } catch (Throwable e) { result.completeExceptionally(e); }
            });
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
            return new Suspended((Semaphore) waiter.getField("gate").get(null), thread, result);
        }

        Object finish() throws Exception {
            gate.release();
            thread.join();
            return result.get();
        }
    }

    static Object abandon(Class<?> type) throws Exception {
        Queue<Object> graveyard = new LinkedBlockingQueue<>();
        type.getField("graveyard").set(null, graveyard);
        create(type);
        // A weak reference is cleared before the finalizer runs.
        watched = new PhantomReference<>(type, null);
        return graveyard;
    }

    /** Each loader is reached only through a static field of the next. */
    static Class<?> chain(Class<?> last) throws Exception {
        for (int i = 0; i < 20; i++) {
            Class<?> next = copy(Plugin.class);
            next.getField("state").set(null, List.of(last.getClassLoader()));
            last = next;
        }
        return last;
    }

    static Object unchain(Class<?> link) throws Exception {
        while (((List<?>) link.getField("state").get(null)).getFirst() instanceof ClassLoader previous) {
            link = previous.loadClass(link.getName());
        }
        return call(link, "read");
    }

    static Object invokeOften(MethodHandle handle) throws Throwable {
        // By now the JDK has spun a class for this very handle.
        for (int i = 0; i < 200; i++) handle.invoke();
        return handle.invoke();
    }

    /** Compiled code could do with the object's class from the first line on, and let the object die. */
    static Class<?> classAfterCollection(Deque<Object> only) {
        Object object = only.remove();
        if (object.getClass() == String.class) return null;
        System.gc();
        return object.getClass();
    }

    public static void main(String[] args) throws Throwable {
        String plugin = Plugin.class.getName();
        var lookup = MethodHandles.publicLookup();
        check("instance", Unloading::create, (Supplier<?> it) -> it.get());
        check("last use", type -> new ArrayDeque<>(List.of(create(type))), (Deque<Object> it) -> call(classAfterCollection(it), "read"));
        check("mirror", type -> type, (Class<?> it) -> call(it, "read"));
        check("loader", Class::getClassLoader, (ClassLoader it) -> call(it.loadClass(plugin), "read"));
        check("array", type -> Array.newInstance(type, 0, 0), (Object it) -> call(it.getClass().componentType().componentType(), "read"));
        check("method", type -> type.getMethod("read"), (Method it) -> it.invoke(null));
        check("method handle", type -> lookup.unreflect(type.getMethod("read")), (MethodHandle it) -> invokeOften(it));
        check("var handle", type -> lookup.unreflectVarHandle(type.getField("state")), (VarHandle it) -> it.get());
        check("lambda", type -> call(type, "lambda"), (Supplier<?> it) -> it.get());
        check("backtrace", type -> call(type, "failure"), (Throwable it) -> it.getStackTrace()[0]);
        check("stack frame", type -> call(type, "frame"), (StackWalker.StackFrame it) -> it.getMethodName());
        check("soft reference", SoftReference::new, (Reference<Class<?>> it) -> call(it.get(), "read"));
        check("subclass", type -> create(new Loader(Child.class, type.getClassLoader()).loadClass(Child.class.getName())), (Supplier<?> it) -> it.get());
        check("initiating loader", type -> {
            var initiator = new Loader(Child.class, type.getClassLoader());
            Class.forName(plugin, false, initiator);
            return initiator;
        }, (ClassLoader it) -> call(Class.forName(plugin, false, it), "read"));
        check("chain", Unloading::chain, (Class<?> it) -> unchain(it));
        check("proxy", () -> copy(Service.class), type -> Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, method, _) -> method.getName()), Object::toString);
        check("platform thread", () -> copy(Waiter.class), type -> Suspended.start(type, Thread.ofPlatform()), Suspended::finish);
        check("virtual thread", () -> copy(Waiter.class), type -> Suspended.start(type, Thread.ofVirtual()), Suspended::finish);
        check("finalizer", () -> copy(Finalizable.class), Unloading::abandon, (BlockingQueue<?> it) -> it.take());
        check("hidden instance", () -> hidden(Waiter.class), Unloading::create, (Object it) -> it.getClass().getField("state").get(null));
        check("hidden array", () -> hidden(Waiter.class), Class::arrayType, (Class<?> it) -> it.componentType().getField("state").get(null));
        check("hidden frame", () -> hidden(Waiter.class), type -> Suspended.start(type, Thread.ofVirtual()), Suspended::finish);

        hold(() -> hidden(Waiter.class, MethodHandles.Lookup.ClassOption.STRONG), _ -> null);
        System.out.println("strong hidden class unloaded: " + isUnloaded(3));
        System.out.println("counted: " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 20));
    }
}
