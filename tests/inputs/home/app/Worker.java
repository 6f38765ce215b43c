import java.util.List;

public class Worker {
    public static void main(String[] args) {
        System.out.println(System.getProperty("name") + " " + System.getProperty("built") + " " + List.of(args) + " " + Origin.name());
        System.exit(7);
    }
}
