import static java.lang.foreign.ValueLayout.*;
import static java.nio.file.StandardOpenOption.*;

import com.sun.nio.file.ExtendedOpenOption;
import java.io.IOException;
import java.lang.foreign.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Visits what differs from one processor to another. The first line describes the machine, and the rest is the same on
 * all. With an argument it also calls C.
 */
public class Tour {
    record Node(Node next, long[] payload) {}

    static int counted;

    static String machine() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Object architecture = Class.forName("jdk.internal.util.Architecture").getMethod("current").invoke(null);
        var release = new Properties();
        release.load(Files.newBufferedReader(Path.of(System.getProperty("java.home"), "release")));
        return System.getProperty("os.arch") + " " + architecture + " " + release.get("OS_ARCH") + " "
                + ((sun.misc.Unsafe) field.get(null)).pageSize();
    }

    static String opens(Path path, OpenOption option) {
        try (var channel = FileChannel.open(path, READ, option)) {
            return "opens " + channel.size();
        } catch (IOException | UnsupportedOperationException e) {
            return e.getClass().getName();
        }
    }

    static String files() throws IOException {
        Path folder = Files.createTempDirectory(Path.of("."), "tour");
        byte[] bytes = new byte[200_000];
        new Random(1).nextBytes(bytes);
        Path file = Files.write(folder.resolve("file"), bytes), link = Files.createSymbolicLink(folder.resolve("link"), Path.of("file"));
        try (var channel = FileChannel.open(file)) {
            return List.of(opens(link, READ), opens(link, LinkOption.NOFOLLOW_LINKS), opens(file, LinkOption.NOFOLLOW_LINKS),
                    opens(file, ExtendedOpenOption.DIRECT), channel.map(FileChannel.MapMode.READ_ONLY, 70_000, 8).getLong()).toString();
        }
    }

    static double loops() {
        double[] values = new double[10_000];
        for (int i = 0; i < values.length; i++) values[i] = i * 0.5 + (i ^ i >> 3) % 7;
        double sum = 0;
        for (double value : values) sum += value;
        return sum;
    }

    static long garbage() {
        Node kept = null;
        for (int i = 0; i < 40_000; i++) {
            long[] payload = new long[i % 10_000 == 0 ? 200_000 : 100];
            payload[99] = i;
            var node = new Node(kept, payload);
            if (i % 100 == 0) kept = node;
        }
        System.gc();
        long sum = 0;
        for (Node node = kept; node != null; node = node.next) sum += node.payload[99];
        return sum;
    }

    static final class Flags {
        volatile boolean left, right;
        boolean leftSaw, rightSaw;
    }

    /** Two threads each raise a flag and then read the other's. Counts how often neither has seen it. */
    static long missedFlags() throws InterruptedException {
        var all = new Flags[20_000];
        Arrays.setAll(all, _ -> new Flags());
        var arrivals = new AtomicLong();
        var racers = new ArrayList<Thread>();
        for (boolean isLeft : new boolean[] {true, false}) {
            racers.add(Thread.ofPlatform().start(() -> {
                for (int i = 0; i < all.length; i++) {
                    if (i % 100 == 0) {
                        arrivals.incrementAndGet();
                        while (arrivals.get() < 2 * (i / 100 + 1)) Thread.onSpinWait();
                    }
                    Flags flags = all[i];
                    if (isLeft) {
                        flags.left = true;
                        flags.leftSaw = flags.right;
                    } else {
                        flags.right = true;
                        flags.rightSaw = flags.left;
                    }
                }
            }));
        }
        for (Thread racer : racers) racer.join();
        return Arrays.stream(all).filter(flags -> !flags.leftSaw && !flags.rightSaw).count();
    }

    static String threads() {
        var sum = new AtomicLong();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                long[] own = {i};
                executor.execute(() -> {
                    Thread.yield();
                    synchronized (Tour.class) { counted++; }
                    sum.addAndGet(own[0]);
                });
            }
        }
        return counted + " " + sum;
    }

    static int descend(Node node) { return node.payload.length + descend(node); }

    static String faults() {
        var caught = new StringJoiner(" ");
        for (Node node : new Node[] {null, new Node(null, new long[0])}) {
            try {
                descend(node);
            } catch (NullPointerException | StackOverflowError e) {
                caught.add(e.getClass().getName());
            }
        }
        return caught.toString();
    }

    static String c() throws Throwable {
        Linker linker = Linker.nativeLinker();
        var descriptor = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_DOUBLE, JAVA_INT);
        var print = linker.downcallHandle(linker.defaultLookup().findOrThrow("snprintf"), descriptor, Linker.Option.firstVariadicArg(3));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(32);
            return (int) print.invokeExact(text, 32L, arena.allocateFrom("%.2f %d"), 2.5, -7) + " " + text.getString(0);
        }
    }

    public static void main(String[] args) throws Throwable {
        List.of(machine(), files(), loops(), garbage(), missedFlags(), threads(), faults()).forEach(System.out::println);
        if (args.length > 0) System.out.println(c());
    }
}
