import java.io.*;
import java.lang.foreign.*;
import java.net.*;
import java.nio.file.*;
import java.security.KeyStore;
import java.util.*;
import java.util.concurrent.Phaser;
import javax.net.ssl.*;

/** Does what its first argument names. */
public class Subject {
    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "crash-in-c" -> callWithNull();
            case "crash-in-java" -> readFromNull();
            case "crash-together" -> crashTogether();
            case "hang" -> hang();
            case "collect" -> System.gc();
            case "limit" -> System.out.println(Runtime.getRuntime().maxMemory());
            case "exhaust" -> exhaust();
            case "names" -> names(args[1]);
            case "settings" -> settings();
            case "console" -> console();
            case "tls" -> tls(args[1]);
            case "load" -> load();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static void callWithNull() throws Throwable {
        Linker linker = Linker.nativeLinker();
        var type = FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS);
        linker.downcallHandle(linker.defaultLookup().findOrThrow("strlen"), type).invoke(MemorySegment.NULL);
    }

    /** Deep stacks make for a long report, which the other threads must not cut short. */
    static void crashTogether() {
        var start = new Phaser(4);
        for (int i = 0; i < 4; i++) new Thread(() -> descend(500, start), "one of four").start();
    }

    static void descend(int depth, Phaser start) {
        if (depth > 0) descend(depth - 1, start);
        start.arriveAndAwaitAdvance();
        readFromNull();
    }

    static void readFromNull() {
        System.out.println(MemorySegment.ofAddress(16).reinterpret(1).get(ValueLayout.JAVA_BYTE, 0));
    }

    static volatile boolean isSpinning;

    static void spin() {
        for (isSpinning = true; isSpinning; ) Thread.onSpinWait();
    }

    static void hang() throws Exception {
        Thread.ofVirtual().name("spinner").start(Subject::spin);
        Thread blocked = Thread.ofPlatform().daemon().name("latecomer").unstarted(Subject::enter);
        synchronized (Subject.class) {
            blocked.start();
            while (!isSpinning || blocked.getState() != Thread.State.BLOCKED) Thread.yield();
            System.out.println("ready");
            System.in.read();
        }
    }

    static synchronized void enter() {}

    static void exhaust() {
        try {
            for (var blocks = new ArrayList<long[]>(); ; ) blocks.add(new long[1 << 14]);
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        }
    }

    static void names(String name) throws IOException {
        Files.writeString(Path.of(name), System.getenv("TEXT"));
        System.out.println(name.codePoints().boxed().toList() + " " + List.of(new File(".").list()).equals(List.of(name)));
    }

    static void load() throws IOException {
        try {
            System.load("/bin/sh");
        } catch (UnsatisfiedLinkError e) {
            System.out.println(e.getMessage().split(": ")[1]);
        }
        InetAddress.getByName("localhost");
        Files.getOwner(Path.of("/")).getName();
        var mappings = Files.readAllLines(Path.of("/proc/self/maps"));
        System.out.println("shared libraries: " + mappings.stream().filter(line -> line.contains(".so")).count());
    }

    static void settings() {
        System.out.printf("%s %s %s %.1f%n", Locale.getDefault(), TimeZone.getDefault().getID(), System.out.charset(), 0.5);
    }

    static void console() {
        Console console = System.console();
        if (console == null) return;
        String name = console.readLine("name: ");
        char[] password = console.readPassword("password: ");
        console.printf("%s has %d characters%n", name, password.length);
    }

    /** Connects to itself, trusting what a program trusts by default. */
    static void tls(String keys) throws Exception {
        char[] password = "changeit".toCharArray();
        var trusted = KeyStore.getInstance(new File(System.getProperty("java.home"), "lib/security/cacerts"), password);
        var managers = KeyManagerFactory.getInstance("PKIX");
        managers.init(KeyStore.getInstance(new File(keys), password), password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), null, null);
        try (var server = context.getServerSocketFactory().createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Thread.startVirtualThread(() -> {
                try (var socket = server.accept()) { socket.getOutputStream().write(42); } catch (IOException refused) {}
            });
            try (var socket = SSLSocketFactory.getDefault().createSocket("localhost", server.getLocalPort())) {
                System.out.println("read " + socket.getInputStream().read() + " with " + trusted.size() + " trusted");
            } catch (SSLException e) {
                System.out.println(trusted.size() == 0 ? "nobody is trusted" : "not trusted");
            }
        }
    }
}
