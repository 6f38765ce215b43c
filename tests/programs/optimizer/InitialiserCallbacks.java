// Checks that an instance which gets out while its class is being initialised cannot read a static field too early,
// also if the initialiser names only the JDK's classes.
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.logging.*;

public class InitialiserCallbacks {
    static final Logger LOG = Logger.getLogger("settings");
    static Runnable callback = () -> { };
    static FutureTask<Integer> reading;

    static class Logging implements IntSupplier {
        static int limit;
        static { Logger.getLogger("settings").info("loading"); limit = 42; }
        @Override public int getAsInt() { return limit; }
    }

    static class ReadingProperty implements IntSupplier {
        static int limit = Integer.getInteger("limit", 43);
        @Override public int getAsInt() { return limit; }
    }

    static class Parent { static int limit = Integer.getInteger("limit", 44); }
    static class Child extends Parent { static int inherited() { return limit; } }

    static class Failing implements IntSupplier {
        static int limit = Integer.parseInt(System.getProperty("limit", "none"));
        @Override public int getAsInt() { return limit; }
    }

    /** Nothing can call back from here. */
    static class Quiet implements IntSupplier {
        static final List<String> NAMES = new ArrayList<>(List.of("a", "b"));
        static int limit = (int) Math.sqrt(2025);
        @Override public int getAsInt() { return limit + NAMES.size(); }
    }

    static void calledBack() {
        Runnable once = callback;
        callback = () -> { };
        once.run();
    }

    /** The other thread must wait at its read of the field, until the initialiser has ended. */
    static void race(String label, Supplier<IntSupplier> make, Runnable initialise) throws InterruptedException {
        callback = () -> {
            reading = new FutureTask<>(make.get()::getAsInt);
            try {
                Thread.ofPlatform().start(reading).join(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        try { initialise.run(); } catch (ExceptionInInitializerError e) { label += ", which failed"; }
        try {
            System.out.println(label + ": " + reading.get());
        } catch (ExecutionException e) {
            System.out.println(label + ": " + e.getCause().getClass());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        LOG.setUseParentHandlers(false);
        LOG.addHandler(new StreamHandler() {
            @Override public void publish(LogRecord record) { calledBack(); }
        });
        System.setProperties(new Properties(System.getProperties()) {
            @Override public String getProperty(String key) {
                if (key.equals("limit")) calledBack();
                return super.getProperty(key);
            }
        });
        race("log handler", () -> new Logging(), () -> new Logging());
        race("system property", () -> new ReadingProperty(), () -> new ReadingProperty());
        race("subclass", () -> { new Child(); return () -> Child.inherited(); }, () -> new Parent());
        race("parsing", () -> new Failing(), () -> new Failing());
        System.out.println("quiet: " + new Quiet().getAsInt());
    }
}
