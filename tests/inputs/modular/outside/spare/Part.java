package spare;

public class Part {
    public static String origin() {
        return "the class path";
    }
}
