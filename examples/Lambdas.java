// javac leaves lambdas and string concatenation to invokedynamic. jaot turns them into ordinary classes and calls.
import java.util.List;
import java.util.function.IntUnaryOperator;

public class Lambdas {
    /** The captured {@code amount} becomes a field of the lambda's object. */
    static IntUnaryOperator adder(int amount) {
        return x -> x + amount;
    }

    static int twice(IntUnaryOperator function, int x) {
        return function.applyAsInt(function.applyAsInt(x));
    }

    public static void main(String[] args) {
        System.out.println("capturing: " + twice(adder(20), 2));
        System.out.println("method reference: " + twice(Math::negateExact, 7));
        System.out.println("stream: " + List.of("ahead", "of", "time").stream().map(String::toUpperCase).toList());
    }
}
