// Checks what a program is started with: assertions, properties, the stack size, arguments and standard input.
// options: -ea -Dgreeting=hello -Dempty= -Dflag -Dequation=a=b -Duser.language=de -Duser.country=DE -Xss64m
// arguments: -Xmx1k --help -Dgreeting=ignored grüße
// stdin: 3 4
// stdin: naïve ☃ 😀
// stdin:
// stdin: the rest
import java.io.*;
import java.util.*;

public class Launch {
    static class Checked {
        static int evaluated;
        static void positive(int value) { assert ++evaluated > 0 && value > 0 : "not positive: " + value; }
    }

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static int depth(int remaining) { return remaining == 0 ? 0 : depth(remaining - 1) + 1; }

    public static void main(String[] args) throws Exception {
        show("arguments", List.of(args));
        for (String key : List.of("greeting", "empty", "flag", "equation", "absent", "java.specification.version", "file.encoding")) {
            show(key, "[" + System.getProperty(key) + "]");
        }
        show("locale", Locale.getDefault() + " " + String.format("%,.2f", 1234.5));
        show("environment", System.getenv("TZ") + " " + System.getenv("JAVA_HOME"));

        show("assertions", Checked.class.desiredAssertionStatus() + ", in the JDK " + HashMap.class.desiredAssertionStatus());
        Checked.positive(1);
        try { Checked.positive(-1); } catch (AssertionError e) { show("failed", e.getMessage() + " after " + Checked.evaluated); }

        show("main thread's stack", depth(150_000));
        Thread.ofPlatform().start(() -> show("new thread's stack", depth(150_000))).join();

        show("first byte", System.in.read() + ", more available " + (System.in.available() > 0));
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in));
        reader.lines().forEach(line -> show("line", "[" + line + "] " + line.codePoints().count()));
        show("at the end", System.in.read());
        System.out.print("no newline before halting ");
        System.out.flush();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook", "must not run")));
        Runtime.getRuntime().halt(256 + 7);
    }
}
