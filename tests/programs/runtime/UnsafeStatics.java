// Checks static fields as Unsafe reaches them: from their Class, and final ones that are replaced before anyone reads them.
// options: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.io.InputStream;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.util.*;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
public class UnsafeStatics {
    static Unsafe unsafe;
    static int count = 41;
    static long wide = 1L << 40;
    static String name = "old";

    interface Clock { long now(); }
    static final class Ticking implements Clock { long ticks = 5; public long now() { return ticks; } }
    static final class Fixed implements Clock { int hours = 12, minutes = 30; public long now() { return hours * 60 + minutes; } }

    static class Services {
        static final Clock REPLACED = new Ticking(), KEPT = new Ticking();
    }

    /** Its initialiser only fills in constants. */
    static class Tables {
        static final int LIMIT;
        static final String TITLE;
        static final int[] EMPTIED = {1, 2};
        static final Object ANY = new int[] {3};
        static final Object[] NAMES = new String[] {"a"};
        static { LIMIT = 5; TITLE = "first"; }
    }

    static class Handles {
        static final VarHandle FIELD, KEPT, WIDENED;
        static final VarHandle VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(byte[].class);
        int first = 1, second = 2;
        long third = 3;

        static {
            try {
                FIELD = MethodHandles.lookup().findVarHandle(Handles.class, "first", int.class);
                KEPT = MethodHandles.lookup().findVarHandle(Handles.class, "first", int.class);
                WIDENED = MethodHandles.lookup().findVarHandle(Handles.class, "third", long.class);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static class Mortal { public static int value = 7; }

    static long offset(Class<?> owner, String name) throws ReflectiveOperationException {
        Class.forName(owner.getName(), true, owner.getClassLoader());
        return unsafe.staticFieldOffset(owner.getDeclaredField(name));
    }

    static void replace(Class<?> owner, String name, Object value) throws ReflectiveOperationException {
        unsafe.putObject(unsafe.staticFieldBase(owner.getDeclaredField(name)), offset(owner, name), value);
    }

    static void fromTheClass() throws ReflectiveOperationException {
        Class<?> base = UnsafeStatics.class;
        System.out.println("the base is the class: " + (unsafe.staticFieldBase(base.getDeclaredField("count")) == base));
        System.out.println("read: " + unsafe.getInt(base, offset(base, "count")) + " " + unsafe.getObject(base, offset(base, "name")));
        System.out.println("swapped: " + unsafe.compareAndSwapInt(base, offset(base, "count"), 41, 42));
        System.out.println("added to: " + unsafe.getAndAddLong(base, offset(base, "wide"), 1));
        unsafe.putObject(base, offset(base, "name"), new String("new"));
        System.gc();
        System.out.println("written: " + count + " " + wide + " " + name);
        Object internal = Class.forName("jdk.internal.misc.Unsafe").getMethod("getUnsafe").invoke(null);
        var getInt = internal.getClass().getMethod("getIntAcquire", Object.class, long.class);
        System.out.println("by the JDK's own: " + getInt.invoke(internal, base, offset(base, "count")));
        Fixed object = new Fixed();
        System.out.println("in an object: " + unsafe.getInt(object, unsafe.objectFieldOffset(Fixed.class.getDeclaredField("minutes"))));
    }

    static void report() {
        System.out.println("replaced: " + Services.REPLACED.now() + " " + Services.REPLACED.getClass() + " " + (Services.REPLACED instanceof Fixed));
        System.out.println("kept: " + Services.KEPT.now() + " " + (Services.KEPT instanceof Fixed));
        Tables.NAMES[0] = 1;
        System.out.println("tables: " + Tables.LIMIT + " " + Tables.TITLE + " " + (Tables.EMPTIED == null) + " " + Tables.ANY + " " + Tables.NAMES[0]);
        Handles target = new Handles();
        byte[] bytes = {1, 0, 0, 0};
        System.out.println("handles: " + (int) Handles.FIELD.get(target) + " " + (int) Handles.KEPT.get(target) + " "
                + (long) Handles.WIDENED.get(target) + " " + (int) Handles.VIEW.get(bytes, 0) + " " + (byte) Handles.ELEMENT.get(bytes, 0));
        System.out.println("the JDK's: " + Collections.EMPTY_SET.size() + " " + Collections.EMPTY_SET.getClass());
    }

    static WeakReference<ClassLoader> useMortalClass() throws Exception {
        byte[] bytes;
        try (InputStream in = Mortal.class.getResourceAsStream("UnsafeStatics$Mortal.class")) { bytes = in.readAllBytes(); }
        var loader = new ClassLoader(null) { Class<?> define() { return defineClass(null, bytes, 0, bytes.length); } };
        Class<?> mortal = loader.define();
        long offset = offset(mortal, "value");
        Object base = unsafe.staticFieldBase(mortal.getField("value"));
        var weak = new WeakReference<ClassLoader>(loader);
        loader = null;
        mortal = null;
        System.gc();
        System.out.println("the base keeps its class: " + !weak.refersTo(null) + " " + unsafe.getInt(base, offset));
        return weak;
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe = (Unsafe) instance.get(null);

        replace(Services.class, "REPLACED", new Fixed());
        unsafe.putInt(unsafe.staticFieldBase(Tables.class.getDeclaredField("LIMIT")), offset(Tables.class, "LIMIT"), 6);
        replace(Tables.class, "TITLE", "second");
        replace(Tables.class, "EMPTIED", null);
        replace(Tables.class, "ANY", "text");
        replace(Tables.class, "NAMES", new Object[1]);
        VarHandle second = MethodHandles.lookup().findVarHandle(Handles.class, "second", int.class);
        replace(Handles.class, "FIELD", second);
        replace(Handles.class, "WIDENED", second);
        replace(Handles.class, "VIEW", MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN));
        Object empty = Collections.class.getField("EMPTY_SET").get(null);
        replace(Collections.class, "EMPTY_SET", new TreeSet<>());
        report();
        replace(Collections.class, "EMPTY_SET", empty);

        var loader = useMortalClass();
        for (int i = 0; i < 10 && !loader.refersTo(null); i++) System.gc();
        System.out.println("unloaded afterwards: " + loader.refersTo(null));
        fromTheClass();
    }
}
