package plugin;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Its static fields lead back to its loader, as most programs' do. */
public class Plugin implements Supplier<String> {
    private static final List<Object> STATE = new ArrayList<>(List.of("state", Plugin.class, new Plugin[0]));
    private static final Supplier<String> LAMBDA = () -> "a lambda with " + STATE.getFirst();

    /** Making a lambda of it initialises it, which runs the same expression. */
    interface Greeting {
        Greeting USUAL = greeting();

        String text();

        default boolean isUsual() {
            return text().equals(USUAL.text());
        }
    }

    static Greeting greeting() {
        return () -> "hello";
    }

    @Override
    public String get() {
        return "an instance with " + STATE.getFirst();
    }

    public static Object make(String sort) {
        if (!greeting().isUsual()) throw new AssertionError();
        return switch (sort) {
            case "instance" -> new Plugin();
            case "array" -> new Plugin[0][];
            case "lambda" -> LAMBDA;
            case "class" -> Plugin.class;
            case "trace" -> new Throwable();
            default -> null;
        };
    }

    /** While it waits, nothing but its frame needs the class. */
    public static void pause(Semaphore resume) {
        resume.acquireUninterruptibly();
        System.out.println("a frame with " + STATE.getFirst());
    }
}
