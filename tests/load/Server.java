import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.*;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.LongAdder;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Answers each request with its own body, after taking that through a part of the runtime that could leak. */
public class Server {
    interface Route {
        byte[] pass(byte[] body) throws Exception;
    }

    static final Map<String, Route> ROUTES = Map.of(
            "/echo", body -> body,
            "/session", Server::remember,
            "/gzip", Server::compress,
            "/file", Server::store,
            "/direct", Server::copyOffHeap,
            "/thread", Server::handOver,
            "/exception", Server::throwAndCatch);

    /** Enough for each to grow old before it is dropped. */
    static final int MAX_SESSIONS = 2000;
    static final SequencedMap<String, String> SESSIONS = new LinkedHashMap<>();
    static final LongAdder SERVED = new LongAdder();

    static void start() throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        ROUTES.forEach((path, route) -> server.createContext(path, exchange -> serve(exchange, route)));
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.stop(0);
            System.out.println("served " + SERVED);
        }));
        System.out.println(server.getAddress().getPort());
    }

    static void serve(HttpExchange exchange, Route route) throws IOException {
        try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            try {
                body = route.pass(body);
            } catch (Exception e) {
                e.printStackTrace();
                exchange.sendResponseHeaders(500, -1);
                return;
            }
            SERVED.increment();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    static byte[] remember(byte[] body) {
        String key = UUID.randomUUID().toString();
        synchronized (SESSIONS) {
            SESSIONS.put(key, Base64.getEncoder().encodeToString(body));
            if (SESSIONS.size() > MAX_SESSIONS) SESSIONS.pollFirstEntry();
            return Base64.getDecoder().decode(SESSIONS.get(key));
        }
    }

    static byte[] compress(byte[] body) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(body);
        }
        try (var in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            return in.readAllBytes();
        }
    }

    static byte[] store(byte[] body) throws IOException {
        Path file = Files.write(Files.createTempFile(Path.of("."), "body", null), body);
        try (var in = new FileInputStream(file.toFile())) {
            return in.readAllBytes();
        } finally {
            Files.delete(file);
        }
    }

    /** Only a cleaner frees the buffer. */
    static byte[] copyOffHeap(byte[] body) {
        byte[] copy = new byte[body.length];
        ByteBuffer.allocateDirect(body.length).put(body).flip().get(copy);
        return copy;
    }

    static byte[] handOver(byte[] body) throws Exception {
        var task = new FutureTask<>(body::clone);
        Thread.ofPlatform().start(task);
        return task.get(1, TimeUnit.MINUTES);
    }

    static byte[] throwAndCatch(byte[] body) {
        try {
            throw new IllegalStateException(HexFormat.of().formatHex(body));
        } catch (IllegalStateException e) {
            e.printStackTrace(new PrintWriter(Writer.nullWriter()));
            return HexFormat.of().parseHex(e.getMessage());
        }
    }
}
