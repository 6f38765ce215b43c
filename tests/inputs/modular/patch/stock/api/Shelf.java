package stock.api;

public class Shelf {
    private static int count = 4;

    public static String origin() {
        return "the patch";
    }

    public static StackTraceElement place() {
        return new Throwable().getStackTrace()[0];
    }
}
