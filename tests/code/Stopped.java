import java.util.concurrent.locks.LockSupport;

/** A server that runs until a signal stops it. Its argument says whether its shutdown hook hangs or halts. */
public class Stopped {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("stopping");
            if (args[0].equals("halts")) Runtime.getRuntime().halt(7);
            hang();
        }));
        serve();
        hang();
    }

    static void serve() {
        System.out.println("ready");
    }

    static void hang() {
        while (true) LockSupport.park();
    }
}
