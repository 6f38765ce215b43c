package app;

import api.Greeter;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Locale;
import java.util.ResourceBundle;
import java.util.ServiceLoader;

public class Main {
    public static class Own implements Greeter {
        @Override public String greet() { return "from the application"; }
    }

    static String text(InputStream stream) throws IOException {
        try (stream) {
            return stream == null ? null : new String(stream.readAllBytes(), StandardCharsets.UTF_8).strip();
        }
    }

    public static void main(String[] args) throws IOException {
        ClassLoader loader = Main.class.getClassLoader();
        System.out.println("loader: " + loader.getName() + " " + (loader == ClassLoader.getSystemClassLoader()));
        System.out.println("version: " + Main.class.getPackage().getImplementationVersion());
        System.out.println("class in both: " + common.Origin.name());
        for (Greeter greeter : ServiceLoader.load(Greeter.class)) System.out.println("service: " + greeter.greet());

        System.out.println("relative: " + text(Main.class.getResourceAsStream("a note.txt")));
        System.out.println("by URL: " + text(Main.class.getResource("a note.txt").openStream()));
        System.out.println("absolute: " + text(Main.class.getResourceAsStream("/shared.txt")));
        for (URL url : Collections.list(loader.getResources("shared.txt"))) System.out.println("each: " + text(url.openStream()));
        System.out.println("missing: " + loader.getResource("absent.txt") + " " + loader.getResourceAsStream("absent.txt"));
        System.out.println("own class file: " + Main.class.getResourceAsStream("Main.class").readAllBytes().length);
        System.out.println("bundle: " + ResourceBundle.getBundle("app.messages", Locale.GERMANY).getString("greeting"));
    }
}
