// Netty with its native transport, whose library it unpacks from its jar.
// maven: io.netty:netty-transport-native-epoll:4.2.21.Final:linux-x86_64
// options: --enable-native-access=ALL-UNNAMED
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import java.net.*;

public class Epoll {
    public static void main(String[] args) throws Exception {
        var group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        Channel server = new ServerBootstrap().group(group).channel(EpollServerSocketChannel.class).childHandler(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                context.writeAndFlush(message);
            }
        }).bind("127.0.0.1", 0).sync().channel();
        try (var client = new Socket("127.0.0.1", ((InetSocketAddress) server.localAddress()).getPort())) {
            client.getOutputStream().write("there and back".getBytes());
            System.out.println(new String(client.getInputStream().readNBytes(14)));
        }
        group.shutdownGracefully(0, 0, java.util.concurrent.TimeUnit.SECONDS).sync();
    }
}
