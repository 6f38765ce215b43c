package stock.api;

public class Shelf {
    private static int count = 3;

    public static String origin() {
        return "the module";
    }

    public static StackTraceElement place() {
        return new Throwable().getStackTrace()[0];
    }
}
