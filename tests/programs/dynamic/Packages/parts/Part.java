package parts;

public class Part {
    public static int count() { return 3; }
}
