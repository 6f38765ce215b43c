import java.util.ServiceLoader;
import java.util.spi.ToolProvider;

/** Holds the name of one tool, and asks for them all. */
public class Tools {
    public static void main(String[] args) {
        var names = ServiceLoader.load(ToolProvider.class).stream().map(tool -> tool.get().name());
        names.sorted().forEach(name -> System.out.println(name + " " + name.equals("jar")));
    }
}
