// Prints the most frequent words of the named files, or of standard input.
// arguments: --top 3
// stdin: It was the best of times, it was the worst of times,
// stdin: it was the age of wisdom. Wasn't it?
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

public class WordCount {
    private static final Pattern WORD = Pattern.compile("\\p{L}+(?:'\\p{L}+)*");

    private final Map<String, Integer> counts = new TreeMap<>();

    private void add(byte[] text) {
        WORD.matcher(new String(text, StandardCharsets.UTF_8)).results()
                .forEach(word -> counts.merge(word.group().toLowerCase(Locale.ROOT), 1, Integer::sum));
    }

    private void print(int top) {
        counts.entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                .limit(top)
                .forEach(entry -> System.out.printf("%7d %s%n", entry.getValue(), entry.getKey()));
    }

    private static void fail(String message) {
        System.err.println("wordcount: " + message);
        System.exit(2);
    }

    public static void main(String[] args) throws IOException {
        int top = 10;
        List<Path> files = new ArrayList<>();
        for (int i = 0; i < args.length; i++) {
            if (!args[i].startsWith("--")) files.add(Path.of(args[i]));
            else if (args[i].equals("--top") && i + 1 < args.length && args[i + 1].matches("\\d{1,9}")) top = Integer.parseInt(args[++i]);
            else fail("usage: wordcount [--top N] [FILE...]");
        }

        WordCount words = new WordCount();
        if (files.isEmpty()) words.add(System.in.readAllBytes());
        for (Path file : files) {
            try {
                words.add(Files.readAllBytes(file));
            } catch (IOException e) {
                fail("cannot read " + file + ": " + e);
            }
        }
        words.print(top);
    }
}
