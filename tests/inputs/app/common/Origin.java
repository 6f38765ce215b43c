package common;

public class Origin {
    public static String name() { return "the application's"; }
}
