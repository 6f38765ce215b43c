package watched;

public class Rare {
    public static int value() {
        return 5;
    }
}
