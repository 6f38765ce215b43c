import java.util.ArrayList;
import java.util.List;

public class Origin {
    static String name() {
        return "the other jar";
    }

    /** With an argument, it starts its own command again without that. */
    public static void main(String[] args) throws Exception {
        System.out.println(name() + " " + List.of(args));
        if (args.length > 0) {
            var command = new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow()));
            command.addAll(List.of("-jar", "other.jar"));
            new ProcessBuilder(command).inheritIO().start().waitFor();
        }
    }
}
