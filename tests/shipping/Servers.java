import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import javax.net.ssl.SSLContext;

/** Serves DNS and HTTPS on loopback while the command in its arguments runs. Every name under dns.test is 127.0.0.1. */
public class Servers {
    static final InetAddress HERE = InetAddress.getLoopbackAddress();
    static final int HEADER_SIZE = 12;
    static final short TYPE_A = 1, CLASS_INTERNET = 1, NAME_OF_QUESTION = (short) (0xc000 | HEADER_SIZE);
    static final short FOUND = (short) 0x8580, NO_SUCH_NAME = FOUND | 3;

    public static void main(String[] command) throws Exception {
        HttpsServer web = HttpsServer.create(new InetSocketAddress(HERE, 443), 0, "/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write("hello".getBytes());
            }
        });
        web.setHttpsConfigurator(new HttpsConfigurator(SSLContext.getDefault()));
        web.start();
        DatagramSocket names = new DatagramSocket(53, HERE);
        Thread.startVirtualThread(() -> serveNames(names));
        System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
    }

    static void serveNames(DatagramSocket socket) {
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[512], 512);
                socket.receive(packet);
                packet.setLength(answer(ByteBuffer.wrap(packet.getData())));
                socket.send(packet);
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Turns a query into its response, as RFC 1035 lays them out, and gives the length. */
    static int answer(ByteBuffer message) {
        StringBuilder name = new StringBuilder();
        message.position(HEADER_SIZE);
        for (int length = message.get(); length != 0; length = message.get()) {
            byte[] label = new byte[length];
            message.get(label);
            name.append('.').append(new String(label, StandardCharsets.US_ASCII));
        }
        boolean isKnown = name.toString().endsWith(".dns.test"), hasAnswer = message.getShort() == TYPE_A && isKnown;
        message.putShort(CLASS_INTERNET);
        message.putShort(2, isKnown ? FOUND : NO_SUCH_NAME).putShort(6, (short) (hasAnswer ? 1 : 0)).putInt(8, 0);
        if (hasAnswer) {
            message.putShort(NAME_OF_QUESTION).putShort(TYPE_A).putShort(CLASS_INTERNET).putInt(60);
            message.putShort((short) 4).put(HERE.getAddress());
        }
        return message.position();
    }
}
