// Checks method selection where default methods conflict, an implementation is missing, or a namesake does not override.
import java.util.List;
import java.util.function.Supplier;

public class Selection {
    static String outcome(Supplier<Object> call) {
        try { return "" + call.get(); } catch (LinkageError | ArrayStoreException e) { return e.getClass().getSimpleName(); }
    }

    public static void main(String[] args) {
        for (Object receiver : List.of(new Conflict(), new Settled(), new MostSpecific(), new AbstractBeside(), new AbstractBelow(),
                new NotPublic(), new Unrelated(), new Base(), new PrivateBelow(), new StaticBelow(), new Bottom())) {
            String virtual = receiver instanceof Conflict c ? outcome(() -> Calls.asConflict(c))
                    : receiver instanceof Base b ? outcome(() -> Calls.asBase(b)) : "-";
            System.out.println(receiver.getClass().getName() + ": interface " + outcome(() -> Calls.asLeft(receiver)) + ", virtual " + virtual);
        }
        System.out.println("exact receivers: " + outcome(() -> Calls.asLeft(new AbstractBelow())) + " " + outcome(() -> Calls.asLeft(new Unrelated()))
                + " " + outcome(() -> Calls.asBase(new PrivateBelow())));
        System.out.println("super call: " + new Bottom().skipping());
        Left impostor = Calls.launder(new Unrelated());
        System.out.println("impostor: " + (impostor instanceof Left) + " " + outcome(() -> impostor.name()) + " " + outcome(() -> new Left[] {impostor}));
    }
}
