public class Origin {
    static String name() {
        return "the application";
    }
}
