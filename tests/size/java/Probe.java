import java.net.URI;
import java.nio.file.*;
import java.text.NumberFormat;
import java.time.*;
import java.time.format.TextStyle;
import java.util.*;
import java.util.stream.*;

/** Asks about the part of the JDK that each argument names. */
public class Probe {
    public static void main(String[] args) throws Exception {
        for (String argument : args) System.out.println(answer(argument.split("=")));
    }

    static Object answer(String[] question) throws Exception {
        return switch (question[0]) {
            case "class" -> Class.forName(question[1]).getConstructor().newInstance().getClass().getName();
            case "sql" -> java.sql.Date.valueOf("2020-02-29");
            case "modules" -> sorted(ModuleLayer.boot().modules().stream().map(Module::getName));
            case "files" -> {
                try (Stream<Path> files = Files.walk(Path.of(URI.create("jrt:/")).resolve(question[1]))) {
                    yield sorted(files.filter(Files::isRegularFile).map(Probe::describe));
                }
            }
            case "locale" -> {
                Locale locale = Locale.forLanguageTag(question[1]);
                yield NumberFormat.getInstance(locale).format(1234567.5) + " " + Month.MAY.getDisplayName(TextStyle.FULL, locale);
            }
            case "languages" -> sorted(Stream.of(Locale.getAvailableLocales()).map(Locale::getLanguage).distinct());
            default -> throw new IllegalArgumentException(question[0]);
        };
    }

    static String describe(Path file) {
        try {
            return file + " " + Arrays.hashCode(Files.readAllBytes(file));
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
    }

    static String sorted(Stream<String> names) {
        return names.sorted().collect(Collectors.joining(","));
    }
}
