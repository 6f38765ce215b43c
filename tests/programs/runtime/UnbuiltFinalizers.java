// Checks that an object is finalized if and only if Object's constructor has run on it (JLS 12.6.1).
import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.util.*;
import java.util.concurrent.*;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
public class UnbuiltFinalizers {
    static final Map<String, Integer> finalized = new ConcurrentSkipListMap<>();

    static void note(Object object) { finalized.merge(object.getClass().getName(), 1, Integer::sum); }

    /** It has no finalizer, and checks its argument first so that no subclass's can get at an unchecked instance. */
    public static class Guarded {
        public Guarded(String size) { this(Integer.parseInt(size)); }
        private Guarded(int size) { if (size < 0) throw new IllegalArgumentException(); }
    }

    static class BadArgument { BadArgument(int size) { } @Override protected void finalize() { note(this); } }
    static class BadPrologue extends Guarded { BadPrologue() { super("x"); } @Override protected void finalize() { note(this); } }
    static class BadBody extends Guarded { BadBody() { super("-1"); } @Override protected void finalize() { note(this); } }
    static class Built extends Guarded { Built() { super("1"); } @Override protected void finalize() { note(this); } }
    static class Reflected extends Guarded { Reflected(String size) { super(size); } @Override protected void finalize() { note(this); } }
    static class ByHandle extends Guarded { ByHandle(String size) { super(size); } @Override protected void finalize() { note(this); } }
    static class OnlyAllocated { @Override protected void finalize() { note(this); } }
    static class Copied implements Serializable { @Override protected void finalize() { note(this); } }

    interface Making { Object make() throws Throwable; }

    static void attempt(Making making) {
        try { making.make(); } catch (Throwable e) { System.out.println(e.getClass().getSimpleName()); }
    }

    static void abandon() throws Exception {
        Field unsafe = Unsafe.class.getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        attempt(() -> new BadArgument(Integer.parseInt("x")));
        attempt(() -> new BadPrologue());
        attempt(() -> new BadBody());
        attempt(() -> new Built());
        for (String size : List.of("x", "1")) {
            attempt(() -> Reflected.class.getDeclaredConstructor(String.class).newInstance(size));
            attempt(() -> MethodHandles.lookup().findConstructor(ByHandle.class, MethodType.methodType(void.class, String.class)).invoke(size));
        }
        attempt(() -> ((Unsafe) unsafe.get(null)).allocateInstance(OnlyAllocated.class));
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(new Copied()); }
        new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        abandon();
        for (int i = 0; i < 1000 && (i < 3 || finalized.values().stream().mapToInt(it -> it).sum() < 6); i++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(finalized);
    }
}
