// Classes on the class path that fail verification or the format checks. None of their code may run, sound or not.
public class Unverifiable {
    interface Use {
        Object run() throws Exception;
    }

    static void attempt(String name, Use use) {
        try {
            System.out.println(name + ": " + use.run());
        } catch (Exception | LinkageError failure) {
            System.out.println(name + ": " + failure.getClass().getName());
        }
    }

    public static void main(String[] args) {
        attempt("not executed", () -> args.length > 0 ? IntAsObject.forge() : "fine");
        attempt("loading alone", () -> IntAsObject.class.getName());
        attempt("a type test", () -> (Object) args instanceof IntAsObject);
        attempt("an array", () -> new IntAsObject[2].length);
        attempt("int as object", () -> IntAsObject.forge());
        attempt("its sound method", () -> IntAsObject.sound());
        attempt("its subclass", () -> Heir.own());
        attempt("its members", () -> IntAsObject.class.getDeclaredMethods().length);
        attempt("by name", () -> Class.forName("IntAsObject"));
        attempt("wrong receiver", () -> WrongReceiver.length());
        attempt("unconstructed", () -> Unconstructed.make());
        attempt("falls off the end", () -> {
            FallsOff.run();
            return "returned";
        });
        attempt("needs an absent class", () -> NeedsAbsent.sound());
        attempt("illegal flags", () -> Class.forName("FinalVolatile", false, Unverifiable.class.getClassLoader()));
    }
}
