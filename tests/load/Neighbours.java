import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.file.StandardOpenOption.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.concurrent.CountDownLatch;
import java.util.zip.*;

/** Programs that share their process with the C code of {@code neighbour.c}. */
public class Neighbours {
    static native String provoke();
    static native int step();
    static native void stepThroughCallbacks(Runnable callback);
    static native void takeAWhile();
    static native boolean hasBegun();
    static native void prepareTearDown();

    @SuppressWarnings("restricted")
    static void load() {
        System.load(System.getenv("NEIGHBOUR"));
    }

    static void interfaces() throws Exception {
        try (var own = Neighbours.class.getResourceAsStream("Neighbours.class")) {
            System.err.println("first byte of a resource: " + own.read());
        }
        Scarcity.attempt("IPv6", () -> SocketChannel.open(StandardProtocolFamily.INET6).isOpen());
        NetworkInterface.networkInterfaces().forEach(it -> System.err.println(it + " " + it.getInterfaceAddresses()));
    }

    static void signals() {
        load();
        System.out.println(provoke());
    }

    static void keepDoing(CountDownLatch running, Scarcity.Attempt action) {
        Thread.ofPlatform().daemon().start(() -> Scarcity.attempt("daemon", () -> {
            action.run();
            running.countDown();
            while (true) action.run();
        }));
    }

    @SuppressWarnings("restricted")
    static void exit(String how) throws Exception {
        load();
        prepareTearDown();
        var step = SymbolLookup.loaderLookup().findOrThrow("take_step");
        var type = FunctionDescriptor.of(JAVA_INT);
        var downcall = Linker.nativeLinker().downcallHandle(step, type);
        var critical = Linker.nativeLinker().downcallHandle(step, type, Linker.Option.critical(false));
        var running = new CountDownLatch(3);
        keepDoing(running, Neighbours::step);
        keepDoing(running, () -> (int) downcall.invokeExact());
        keepDoing(running, () -> (int) critical.invokeExact());
        running.await();
        var calledBack = new CountDownLatch(1);
        Thread.ofPlatform().daemon().start(() -> stepThroughCallbacks(calledBack::countDown));
        calledBack.await();
        Thread.ofPlatform().daemon().start(Neighbours::takeAWhile);
        while (!hasBegun()) Thread.sleep(1);
        if (how.equals("exit")) System.exit(0);
        if (how.equals("halt")) Runtime.getRuntime().halt(0);
    }

    static void cutMapping() throws Exception {
        try (var channel = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
            ByteBuffer cut = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 30);
            channel.truncate(0);
            VarHandle longs = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
            Scarcity.attempt("compareAndSet", () -> (boolean) longs.compareAndSet(cut, 8, 0L, 1L));
            Scarcity.attempt("getAndAdd", () -> (long) longs.getAndAdd(cut, 8, 1L));
            Scarcity.attempt("getAndBitwiseOr", () -> (long) longs.getAndBitwiseOr(cut, 8, 1L));
            for (Checksum sum : new Checksum[] {new CRC32(), new Adler32(), new CRC32C()}) {
                Scarcity.attempt("checksum", () -> {
                    sum.update(cut.duplicate());
                    return sum.getValue();
                });
            }
            try (var inflater = new Inflater(); var reading = new Deflater(); var writing = new Deflater()) {
                inflater.setInput(cut.duplicate());
                Scarcity.attempt("inflate", () -> inflater.inflate(new byte[100]));
                reading.setInput(cut.duplicate());
                Scarcity.attempt("deflate from", () -> reading.deflate(new byte[100]));
                writing.finish();
                Scarcity.attempt("deflate to", () -> writing.deflate(cut.duplicate()));
            }
        }
    }
}
