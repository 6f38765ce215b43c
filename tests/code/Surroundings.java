import java.nio.charset.Charset;
import java.util.*;

/** Prints what a run takes from its surroundings. With an argument, prints the order of a salted set. */
public class Surroundings {
    public static void main(String[] args) {
        if (args.length > 0) {
            System.out.println(Set.of("a", "b", "c", "d", "e", "f", "g", "h"));
            return;
        }
        for (String key : List.of("user.dir", "user.language", "native.encoding", "colour")) System.out.println(System.getProperty(key));
        System.out.println(Locale.getDefault() + " " + TimeZone.getDefault().getID() + " " + Charset.defaultCharset());
        System.out.println(System.getenv("WHERE") + " " + Runtime.getRuntime().availableProcessors());
    }
}
