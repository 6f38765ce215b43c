import static java.lang.foreign.ValueLayout.*;

import java.io.*;
import java.lang.foreign.*;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/** Programs that run short of something, and tell on standard error what each attempt to go on gives. */
public class Scarcity {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    interface Attempt {
        Object run() throws Throwable;
    }

    static void attempt(String label, Attempt attempt) {
        Object outcome;
        try {
            outcome = attempt.run();
        } catch (Throwable e) {
            outcome = e;
        }
        // The JDK's own natives add advice about a helper program.
        System.err.println(label + ": " + String.valueOf(outcome).split("\n")[0]);
    }

    static Object writeForEver(OutputStream out) throws IOException {
        while (true) {
            out.write(new byte[1000]);
            out.flush();
        }
    }

    /** Nobody reads standard output. */
    static void readers() throws Exception {
        attempt("descriptor", () -> writeForEver(new FileOutputStream(FileDescriptor.out)));
        System.out.println("lost");
        attempt("System.out", System.out::checkError);
        Pipe pipe = Pipe.open();
        pipe.source().close();
        attempt("pipe", () -> pipe.sink().write(ByteBuffer.allocate(1)));
        Process child = new ProcessBuilder("sh", "-c", "exec sleep 600 <&-").start();
        attempt("child", () -> writeForEver(child.getOutputStream()));
        child.destroy();
        try (var server = new ServerSocket(0, 1, LOOPBACK); var client = new Socket(LOOPBACK, server.getLocalPort())) {
            try (Socket accepted = server.accept()) {
                accepted.setSoLinger(true, 0);
            }
            attempt("reset socket", client.getInputStream()::read);
            attempt("socket", () -> writeForEver(client.getOutputStream()));
        }
    }

    /** The process started without standard output, whose number no file may take. */
    static void streams() throws Exception {
        try (var file = new FileOutputStream("data")) {
            System.out.println("stray");
            file.write('x');
        }
        attempt("System.out", System.out::checkError);
        attempt("file", () -> Files.readString(Path.of("data")));
    }

    static List<FileInputStream> takeAllDescriptors() {
        var files = new ArrayList<FileInputStream>();
        attempt("FileInputStream", () -> {
            while (true) files.add(new FileInputStream("/dev/null"));
        });
        return files;
    }

    static void descriptors() throws Exception {
        var files = takeAllDescriptors();
        attempt("first resource", () -> Scarcity.class.getResourceAsStream("Scarcity.class").read());
        for (var file : files) file.close();

        var server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
        var waiting = SocketChannel.open(server.getLocalAddress());
        var idle = new ServerSocket(0, 1, LOOPBACK);
        var acceptor = Thread.ofPlatform().daemon().start(() -> attempt("blocked accept", idle::accept));
        while (Arrays.stream(acceptor.getStackTrace()).noneMatch(it -> it.toString().contains("Net.accept"))) Thread.sleep(1);
        // The JVM loads its libraries when they are first needed, which takes a descriptor too.
        new ProcessBuilder("true").inheritIO().start().waitFor();
        Selector.open().close();
        Files.list(Path.of(".")).close();

        files = takeAllDescriptors();
        attempt("Files", () -> Files.newByteChannel(Path.of("/dev/null")));
        attempt("Files.list", () -> Files.list(Path.of(".")));
        attempt("File.list", () -> new File(".").list());
        attempt("createNewFile", new File("new")::createNewFile);
        attempt("socket", SocketChannel::open);
        attempt("datagram", DatagramChannel::open);
        attempt("accept", server::accept);
        attempt("selector", Selector::open);
        attempt("pipe", Pipe::open);
        attempt("watch service", FileSystems.getDefault()::newWatchService);
        attempt("process", () -> new ProcessBuilder("true").start());
        attempt("closing under a blocked thread", () -> {
            idle.close();
            acceptor.join();
            return idle.isClosed();
        });

        for (var file : files) file.close();
        attempt("accept again", () -> server.accept().getRemoteAddress().equals(waiting.getLocalAddress()));
    }

    @SuppressWarnings("restricted")
    static void callC(String name, FunctionDescriptor type, Object... arguments) throws Throwable {
        Linker linker = Linker.nativeLinker();
        var function = linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type);
        if ((int) function.invokeWithArguments(arguments) != 0) throw new IllegalStateException(name + " failed");
    }

    static WeakReference<Thread> failToStart() {
        Thread thread = new Thread(() -> {});
        try {
            thread.start();
        } catch (OutOfMemoryError expected) {
            return new WeakReference<>(thread);
        }
        throw new AssertionError("it started");
    }

    static void threads() throws Throwable {
        final int RLIMIT_NPROC = 6, NOBODY = 65534;
        var limits = Arena.global().allocate(JAVA_LONG, 2);
        var limitsType = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS);
        callC("getrlimit", limitsType, RLIMIT_NPROC, limits);
        var none = Arena.global().allocateFrom(JAVA_LONG, 0, limits.getAtIndex(JAVA_LONG, 1));
        // The limit does not bind root.
        if (System.getProperty("user.name").equals("root")) callC("setuid", FunctionDescriptor.of(JAVA_INT, JAVA_INT), NOBODY);
        callC("setrlimit", limitsType, RLIMIT_NPROC, none);

        Thread thread = new Thread(() -> System.err.println("ran"));
        attempt("start", () -> {
            thread.start();
            return "started";
        });
        attempt("state", () -> thread.getState() + " " + thread.isAlive());
        attempt("unstarted threads are freed", () -> {
            var unstarted = failToStart();
            System.gc();
            return unstarted.refersTo(null);
        });
        attempt("pool", () -> Executors.newCachedThreadPool().submit(() -> "ran").get());
        attempt("process", () -> new ProcessBuilder("true").start());
        attempt("collection", () -> {
            var kept = new ArrayList<int[]>();
            for (int i = 0; i < 500_000; i++) kept.add(new int[] {i});
            System.gc();
            return kept.stream().mapToLong(it -> it[0]).sum();
        });
        System.out.println("exhausted");
        System.in.read();

        callC("setrlimit", limitsType, RLIMIT_NPROC, limits);
        thread.start();
        thread.join();
    }
}
