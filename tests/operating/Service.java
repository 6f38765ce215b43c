import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.*;
import jdk.jfr.*;

/** Stands for a service that an operator looks into. It does what each line of its input names, and says so. */
public class Service {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println("done")) {
            switch (line) {
                case "jam" -> Jam.start();
                case "leak" -> leak();
                case "work" -> work();
                case "swell" -> swell();
                case "exhaust" -> exhaust();
                case "collect" -> System.gc();
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    record Session(long id) {}

    static final List<Session> SESSIONS = new ArrayList<>();
    static volatile Object sink;

    static void leak() {
        for (int i = 0; i < 12345; i++) SESSIONS.add(new Session(i));
        for (int i = 0; i < 100; i++) sink = new Session(i);
        sink = null;
    }

    static void swell() {
        var blocks = new ArrayList<long[]>();
        sink = blocks;
        for (int i = 0; i < 200 << 10; i++) blocks.add(new long[126]);
        sink = null;
    }

    static void exhaust() {
        try {
            for (var blocks = new ArrayList<long[]>(); ; ) blocks.add(new long[1 << 14]);
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        }
    }

    @Name("shop.Sale")
    static class Sale extends Event {
        String item;
        long cents;
    }

    /** Gives a recorder one of everything, each longer than its usual threshold. */
    static void work() throws Exception {
        var sale = new Sale();
        sale.item = "größe";
        sale.cents = 1250;
        sale.commit();
        compute();
        contend();
        LockSupport.parkNanos(new Session(0), 50_000_000);
        exchange();
        Files.writeString(Path.of("ledger"), "twelve bytes");
        System.gc();
    }

    static void compute() {
        for (long end = System.nanoTime() + 700_000_000; System.nanoTime() < end; ) {
            long[] numbers = new long[200];
            for (int i = 1; i < numbers.length; i++) numbers[i] = numbers[i - 1] * 31 + end % i;
            sink = numbers;
        }
    }

    static void contend() throws Exception {
        var contender = new Thread(Service::enter, "contender");
        synchronized (SESSIONS) {
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) Thread.yield();
            Thread.sleep(50);
        }
        contender.join();
    }

    static void enter() {
        synchronized (SESSIONS) {
            sink = null;
        }
    }

    static void exchange() throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                var accepted = server.accept()) {
            client.getOutputStream().write(new byte[7]);
            accepted.getInputStream().readNBytes(7);
        }
    }
}
