import java.util.List;

/** Has one lambda, and one method reference that is written twice. */
public class Listeners {
    static void nothing() { }

    public static void main(String[] args) {
        for (Runnable listener : List.<Runnable>of(() -> { }, Listeners::nothing, Listeners::nothing)) {
            listener.run();
            System.out.println(listener.getClass().getName());
        }
    }
}
