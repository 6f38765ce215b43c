// Checks that hot code notices when another thread closes its arena, and reaches static fields through a handle to Unsafe.
// options: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.function.*;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.invoke.MethodType.methodType;

public class HotMemory {
    /** So much goes back to the system when it is freed, and reading it then is a crash. */
    static final int SIZE = 64 << 20;
    static final Object UNSAFE;
    static final MethodHandle GET_INT;
    static int answer = 42;

    static {
        try {
            Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
            UNSAFE = unsafe.getMethod("getUnsafe").invoke(null);
            GET_INT = MethodHandles.lookup().findVirtual(unsafe, "getInt", methodType(int.class, Object.class, long.class)).bindTo(UNSAFE);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long sum(MemorySegment segment, long rounds) {
        long sum = 0;
        for (long i = 0; i < rounds; i++) sum += segment.get(JAVA_INT, 4 * i % SIZE);
        return sum;
    }

    static long sum(ByteBuffer buffer, long rounds) {
        long sum = 0;
        for (long i = 0; i < rounds; i++) sum += buffer.getInt((int) (4 * i % SIZE));
        return sum;
    }

    static void closeUnder(String what, Function<MemorySegment, LongUnaryOperator> reading) throws InterruptedException {
        Arena arena = Arena.ofShared();
        LongUnaryOperator read = reading.apply(arena.allocate(SIZE, 8));
        CountDownLatch isHot = new CountDownLatch(1);
        Thread reader = Thread.ofPlatform().start(() -> {
            try {
                for (int i = 0; i < 300; i++) read.applyAsLong(100);
                isHot.countDown();
                read.applyAsLong(Long.MAX_VALUE);
            } catch (IllegalStateException e) {
                System.out.println(what + ": " + e.getMessage());
            }
        });
        isHot.await();
        Thread.sleep(100);
        arena.close();
        reader.join();
    }

    static int read(Object base, long offset) throws Throwable {
        return (int) GET_INT.invokeExact(base, offset);
    }

    static Object ask(String method, Field field) throws ReflectiveOperationException {
        return UNSAFE.getClass().getMethod(method, Field.class).invoke(UNSAFE, field);
    }

    public static void main(String[] args) throws Throwable {
        closeUnder("a segment", segment -> rounds -> sum(segment, rounds));
        closeUnder("its buffer", segment -> {
            ByteBuffer buffer = segment.asByteBuffer();
            return rounds -> sum(buffer, rounds);
        });

        Field field = HotMemory.class.getDeclaredField("answer");
        Object base = ask("staticFieldBase", field);
        long offset = (long) ask("staticFieldOffset", field), total = 0;
        for (int i = 0; i < 2000; i++) total += read(base, offset);
        System.out.println("a static field: " + total);
    }
}
