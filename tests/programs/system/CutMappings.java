// Touching a mapped file that has been cut short throws InternalError, and the program goes on.
// What HotSpot does not survive is in tests/load.
// collect-every: 262144
import static java.nio.file.StandardOpenOption.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;

public class CutMappings {
    static final int SIZE = 1 << 16;
    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    static final long[] TABLE = new long[256];
    static volatile long sink;

    static void attempt(String label, Runnable access) {
        try {
            access.run();
        } catch (InternalError e) {
            System.out.println(label + ": " + e.getMessage());
            return;
        }
        System.out.println(label + ": no error");
    }

    /** No call lies between the access and the end of the try. */
    static long readOr(MappedByteBuffer buffer, long fallback) {
        try {
            return buffer.getLong(8);
        } catch (InternalError e) {
            return fallback;
        }
    }

    static boolean awaitByte(MappedByteBuffer buffer) {
        try {
            while (buffer.get(0) != 77) {}
            return true;
        } catch (InternalError e) {
            return false;
        }
    }

    static long sumOfTable(MappedByteBuffer buffer) {
        long sum = 0;
        for (int i = 0; i < 2000; i++) sum += TABLE[buffer.get(i) & 0xff];
        return sum;
    }

    static synchronized void readLocked(MappedByteBuffer buffer) {
        sink = buffer.get(1);
    }

    public static void main(String[] args) throws Exception {
        try (FileChannel channel = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE, DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            MemorySegment segment = MemorySegment.ofBuffer(buffer);
            buffer.putLong(8, 42);
            System.out.println("before: " + readOr(buffer, -1));
            channel.truncate(0);

            System.out.println("within a try: " + readOr(buffer, -1) + " " + awaitByte(buffer));
            attempt("get", () -> sink = buffer.get(5000));
            attempt("getChar", () -> sink = buffer.getChar(4095));
            attempt("getDouble", () -> sink = (long) buffer.getDouble(16));
            attempt("put", () -> buffer.put(3, (byte) 1));
            attempt("putShort", () -> buffer.putShort(2, (short) 300));
            attempt("putFloat", () -> buffer.putFloat(4, sink));
            attempt("as an index", () -> sink = sumOfTable(buffer));
            attempt("as a divisor", () -> sink = 1 / buffer.getInt(0));
            attempt("endless loop", () -> { while (buffer.get(0) != 77) {} });
            attempt("volatile", () -> sink = (long) LONGS.getVolatile(buffer, 8));
            attempt("bulk get", () -> buffer.get(0, new byte[SIZE]));
            attempt("bulk put", () -> buffer.put(0, new byte[100]));
            attempt("swapping copy", () -> buffer.asIntBuffer().get(new int[1000]));
            attempt("mismatch", () -> sink = buffer.mismatch(ByteBuffer.allocate(1000)));
            attempt("hashCode", () -> sink = buffer.slice(0, 1000).hashCode());
            attempt("load", buffer::load);
            attempt("segment", () -> sink = segment.get(ValueLayout.JAVA_INT, 64));
            attempt("fill", () -> segment.fill((byte) 1));
            attempt("segment copy", () -> segment.copyFrom(MemorySegment.ofArray(new long[500])));
            attempt("string", () -> segment.getString(0));
            attempt("locked", () -> readLocked(buffer));
            System.out.println("still locked: " + Thread.holdsLock(CutMappings.class));
            Thread.ofVirtual().start(() -> attempt("virtual thread", () -> sink = buffer.get(9))).join();

            channel.write(ByteBuffer.allocate(8).putLong(0, 43), 8);
            System.out.println("grown again: " + readOr(buffer, -1));
        }
    }
}
