package spare;

public class Part {
    public static String origin() {
        return "the module";
    }
}
