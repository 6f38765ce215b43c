// Checks a handler for a signal that the program sends itself, and that SIGTERM runs the hooks and exits with 143.
import java.util.concurrent.SynchronousQueue;
import sun.misc.Signal;
import sun.misc.SignalHandler;

public class Signals {
    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    public static void main(String[] args) throws Exception {
        Signal user = new Signal("USR1");
        var received = new SynchronousQueue<String>();
        SignalHandler handler = signal -> {
            try {
                received.put(signal + " " + signal.getNumber() + " on " + Thread.currentThread().getName());
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        };
        Signal.handle(user, handler);
        for (int i = 0; i < 2; i++) {
            Signal.raise(user);
            show("raised", received.take());
        }
        new ProcessBuilder("sh", "-c", "kill -USR1 " + ProcessHandle.current().pid()).start().waitFor();
        show("sent by a child", received.take());
        show("previous handler", Signal.handle(user, SignalHandler.SIG_IGN) == handler);

        try { new Signal("NONSENSE"); } catch (IllegalArgumentException e) { show("unknown", e.getMessage()); }
        try { Signal.handle(new Signal("KILL"), handler); } catch (IllegalArgumentException e) { show("uncatchable", e.getMessage()); }

        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook", "runs")));
        Signal.raise(new Signal("TERM"));
        try { Thread.sleep(Long.MAX_VALUE); } finally { show("finally", "must not run"); }
    }
}
