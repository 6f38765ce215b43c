// Checks sun.misc.Unsafe on fields, arrays and native memory, and atomic access modes of every width under contention.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.util.*;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
public class UnsafeAccess {
    static class Fields {
        static long counter = 5;
        static Object shared = "static";
        boolean flag; byte tiny; byte neighbour; short half; char letter; int whole = 1; long wide; float single; double real; Object reference;

        @Override public String toString() {
            return Arrays.asList(flag, tiny, neighbour, half, (int) letter, whole, wide, single, real, reference).toString();
        }
    }

    static final VarHandle FLAG = handle("flag"), TINY = handle("tiny"), NEIGHBOUR = handle("neighbour"), HALF = handle("half"),
            LETTER = handle("letter"), WHOLE = handle("whole"), WIDE = handle("wide"), SINGLE = handle("single"), REAL = handle("real"),
            REFERENCE = handle("reference");
    static final VarHandle BIG_ENDIAN = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    static Field field(String name) {
        try { return Fields.class.getDeclaredField(name); } catch (NoSuchFieldException e) { throw new IllegalStateException(e); }
    }

    static VarHandle handle(String name) {
        try { return MethodHandles.lookup().unreflectVarHandle(field(name)); } catch (IllegalAccessException e) { throw new IllegalStateException(e); }
    }

    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.deepToString(values)); }

    static void fields(Unsafe unsafe) throws InstantiationException {
        Fields f = (Fields) unsafe.allocateInstance(Fields.class);
        show("no constructor", f);
        long whole = unsafe.objectFieldOffset(field("whole")), reference = unsafe.objectFieldOffset(field("reference"));
        int before = f.whole;
        unsafe.putInt(f, whole, 7);
        show("seen by plain reads", before, f.whole, f.whole = 8, unsafe.getInt(f, whole));
        unsafe.putByte(f, unsafe.objectFieldOffset(field("tiny")), (byte) -2);
        unsafe.putCharVolatile(f, unsafe.objectFieldOffset(field("letter")), '\uffff');
        unsafe.putOrderedLong(f, unsafe.objectFieldOffset(field("wide")), Long.MIN_VALUE);
        unsafe.putDouble(f, unsafe.objectFieldOffset(field("real")), -0.0);
        show("atomics", unsafe.compareAndSwapInt(f, whole, 7, 0), unsafe.getAndAddInt(f, whole, 2), unsafe.compareAndSwapObject(f, reference, null, List.of(1)));
        System.gc();
        show("after moving", unsafe.getAndSetObject(f, reference, "swapped"), f);
        Field counter = field("counter"), shared = field("shared");
        unsafe.getAndAddLong(unsafe.staticFieldBase(counter), unsafe.staticFieldOffset(counter), 10);
        show("statics", Fields.counter, unsafe.getObject(unsafe.staticFieldBase(shared), unsafe.staticFieldOffset(shared)));
    }

    static void memory(Unsafe unsafe) {
        byte[] bytes = new byte[12];
        unsafe.putLong(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 1L, 0x8807060504030201L);
        show("unaligned", bytes, unsafe.getShort(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 7L), (int) BIG_ENDIAN.get(bytes, 2));
        String[] strings = {"a", "b", "c"};
        show("reference element", unsafe.getObject(strings, Unsafe.ARRAY_OBJECT_BASE_OFFSET + 2L * Unsafe.ARRAY_OBJECT_INDEX_SCALE));
        long address = unsafe.allocateMemory(16);
        unsafe.setMemory(address, 16, (byte) 0x7f);
        unsafe.copyMemory(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, address, 8);
        address = unsafe.reallocateMemory(address, 1 << 20);
        unsafe.putFloat(address + 12, 1f);
        int[] ints = new int[4];
        unsafe.copyMemory(null, address, ints, Unsafe.ARRAY_INT_BASE_OFFSET, 16);
        show("native", ints, unsafe.getLongVolatile(null, address), unsafe.compareAndSwapInt(null, address + 8, 0x7f7f7f7f, 1), unsafe.getByte(address + 8));
        unsafe.freeMemory(address);
    }

    static void modes() {
        Fields f = new Fields();
        show("boolean", (boolean) FLAG.getAndBitwiseXor(f, true), (boolean) FLAG.compareAndExchange(f, false, false), (boolean) FLAG.getAcquire(f));
        show("byte", (byte) TINY.getAndSet(f, (byte) -128), (byte) TINY.getAndAdd(f, (byte) -1), TINY.compareAndSet(f, (byte) 127, (byte) -1));
        show("short", (short) HALF.getAndBitwiseOr(f, (short) -2), (short) HALF.compareAndExchangeRelease(f, (short) -2, (short) -3), (int) HALF.getOpaque(f));
        show("char", (int) (char) LETTER.getAndAdd(f, '\uffff'), (int) LETTER.getVolatile(f), LETTER.compareAndSet(f, '\uffff', '\u8000'));
        show("by bits", SINGLE.compareAndSet(f, -0f, 1f), SINGLE.compareAndSet(f, 0f, Float.NaN), SINGLE.compareAndSet(f, Float.NaN, 2f), (double) REAL.getAndAdd(f, 0.5));
        show("by identity", REFERENCE.compareAndSet(f, null, "x"), REFERENCE.compareAndSet(f, new String("x"), "y"), (String) REFERENCE.compareAndExchangeAcquire(f, "x", "z"));
        show("result", f);
    }

    static void contention() throws InterruptedException {
        Fields f = new Fields();
        f.reference = 0;
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 3; t++) {
            threads.add(Thread.ofPlatform().start(() -> {
                for (int i = 0; i < 3001; i++) {
                    TINY.getAndAdd(f, (byte) 1);
                    NEIGHBOUR.getAndAdd(f, (byte) -1);
                    HALF.getAndAddRelease(f, (short) 7);
                    WIDE.getAndAdd(f, 1L << 31);
                    REAL.getAndAdd(f, 0.5);
                    for (int old; !WHOLE.weakCompareAndSet(f, old = (int) WHOLE.getOpaque(f), old + 1); ) Thread.onSpinWait();
                    for (Object old; !REFERENCE.compareAndSet(f, old = REFERENCE.getVolatile(f), (Object) ((Integer) old + 1)); ) Thread.onSpinWait();
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        show("contended", f);
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        fields((Unsafe) instance.get(null));
        memory((Unsafe) instance.get(null));
        modes();
        contention();
    }
}
