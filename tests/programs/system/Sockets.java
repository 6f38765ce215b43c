// Checks sockets at their edges: refusals, resets, options, closing under a blocked thread, datagrams and Unix domain
// sockets. Every packet goes to a loopback port that the program holds.
// The emulator does not know the option IP_MULTICAST_IF.
// emulator-changes: multicast interface:
import static java.net.StandardSocketOptions.*;
import static jdk.net.ExtendedSocketOptions.*;

import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;

public class Sockets {
    interface Action { Object run() throws Exception; }

    static void show(String label, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replace(folder.toString(), "<folder>"));
    }

    static Path folder;

    public static void main(String[] args) throws Exception {
        folder = Files.createTempDirectory("jaot").toRealPath();
        try {
            run();
        } finally {
            try (var files = Files.walk(folder)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) Files.delete(file);
            }
        }
    }

    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);

    static void run() throws Exception {
        refusals();
        connections();
        wakeups();
        datagrams();
        unixDomain();
        NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
        show("interface", () -> loopback + " " + loopback.isUp() + " " + loopback.isLoopback() + " " + loopback.isPointToPoint()
                + " " + loopback.isVirtual() + " " + loopback.getHardwareAddress() + " " + (loopback.getMTU() > 0));
        show("bindings", () -> loopback.getInterfaceAddresses().stream().filter(it -> it.getAddress().equals(LOOPBACK)).toList());
        show("found", () -> loopback.equals(NetworkInterface.getByIndex(loopback.getIndex())) + " "
                + NetworkInterface.networkInterfaces().anyMatch(loopback::equals) + " " + NetworkInterface.getByName("absent0"));
        show("localhost", () -> InetAddress.getByName("localhost"));
        show("inherited", System::inheritedChannel);
    }

    static void refusals() throws Exception {
        try (SocketChannel deaf = SocketChannel.open().bind(ANY_PORT); Socket timed = new Socket()) {
            SocketAddress address = deaf.getLocalAddress();
            show("refused", () -> SocketChannel.open(address));
            show("refused in time", () -> { timed.connect(address, 60_000); return null; });
            show("refused later", () -> AsynchronousSocketChannel.open().connect(address).get());
            show("in use", () -> ServerSocketChannel.open().bind(address));
        }
    }

    static void connections() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 5, LOOPBACK)) {
            server.setSoTimeout(1);
            show("no client", server::accept);
            server.setSoTimeout(0);
            Socket client = new Socket(LOOPBACK, server.getLocalPort()), peer = server.accept();
            show("peer", () -> peer.getInetAddress() + " " + (peer.getPort() == client.getLocalPort()));
            show("defaults", () -> client.getSoLinger() + " " + client.getTcpNoDelay() + " " + server.getReuseAddress());
            client.setOption(SO_SNDBUF, 20_000).setOption(IP_TOS, 0x11).setOption(TCP_KEEPIDLE, 99).setOption(TCP_KEEPCOUNT, 3);
            show("options", () -> List.of(client.getOption(SO_SNDBUF), client.getOption(IP_TOS), client.getOption(TCP_KEEPIDLE)));
            show("bad option", () -> client.setOption(TCP_KEEPINTERVAL, -1));
            peer.setOOBInline(true);
            client.sendUrgentData('!');
            show("urgent", peer.getInputStream()::read);
            client.setSoLinger(true, 0);
            client.close();
            show("reset", peer.getInputStream()::read);
            show("broken", () -> { peer.getOutputStream().write(1); return null; });
            peer.close();
        }
    }

    /** Runs `wake` once `blocked` has had time to block; the outcome is the same if it has not. */
    static void wake(String label, Action blocked, Action wake) throws Exception {
        Thread thread = Thread.ofPlatform().start(() -> show(label, blocked));
        Thread.sleep(30);
        wake.run();
        thread.join();
    }

    static void wakeups() throws Exception {
        ServerSocketChannel server = ServerSocketChannel.open().bind(ANY_PORT);
        wake("closed while accepting", () -> {
            try {
                return server.accept();
            } catch (ClosedChannelException e) {
                return "closed";
            }
        }, () -> { server.close(); return null; });
        Pipe pipe = Pipe.open();
        try (Selector selector = Selector.open()) {
            pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("nothing yet", () -> pipe.source().read(ByteBuffer.allocate(1)) + " " + selector.selectNow());
            wake("woken", selector::select, selector::wakeup);
            wake("selected", selector::select, () -> pipe.sink().write(ByteBuffer.allocate(2)));
        }
        pipe.source().close();
        show("no reader", () -> pipe.sink().write(ByteBuffer.allocate(1)));
    }

    static void datagrams() throws Exception {
        try (var a = DatagramChannel.open().bind(ANY_PORT); var b = DatagramChannel.open(StandardProtocolFamily.INET).bind(ANY_PORT)) {
            ByteBuffer small = ByteBuffer.allocate(2);
            a.send(ByteBuffer.allocate(5), b.getLocalAddress());
            show("cut short", () -> b.receive(small).equals(a.getLocalAddress()) + " " + small.position());
            show("too long", () -> a.send(ByteBuffer.allocate(70_000), b.getLocalAddress()));
            // Connected to itself, b is deaf to a.
            b.connect(b.getLocalAddress());
            a.connect(b.getLocalAddress()).write(ByteBuffer.allocate(1));
            show("unreachable", () -> a.read(small.clear()));
            show("disconnected", () -> a.disconnect().isConnected());
            b.setOption(IP_MULTICAST_TTL, 200).setOption(IP_MULTICAST_LOOP, false).setOption(IP_DONTFRAGMENT, true);
            show("multicast interface",
                    () -> b.setOption(IP_MULTICAST_IF, NetworkInterface.getByInetAddress(LOOPBACK)).getOption(IP_MULTICAST_IF));
            show("type of service", () -> b.setOption(IP_TOS, 0xff).getOption(IP_TOS));
            show("datagram options", () -> List.of(a.getOption(IP_MULTICAST_TTL), b.getOption(IP_MULTICAST_TTL),
                    b.getOption(IP_MULTICAST_LOOP), b.getOption(IP_DONTFRAGMENT)));
        }
    }

    static void unixDomain() throws Exception {
        var address = UnixDomainSocketAddress.of(folder.resolve("socket"));
        show("no socket file", () -> SocketChannel.open(address));
        try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            show("long path", () -> server.bind(UnixDomainSocketAddress.of(folder.resolve("n".repeat(108)))));
            server.bind(address);
            try (SocketChannel client = SocketChannel.open(address); SocketChannel peer = server.accept()) {
                show("addresses", () -> "[" + peer.getLocalAddress() + "] [" + peer.getRemoteAddress() + "]");
                show("credentials", () -> peer.getOption(SO_PEERCRED).user().equals(Files.getOwner(folder)));
                client.shutdownOutput();
                show("shut down", () -> peer.read(ByteBuffer.allocate(1)));
            }
        }
    }
}
