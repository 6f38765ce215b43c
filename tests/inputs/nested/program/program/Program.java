package program;

import java.util.function.Supplier;

public class Program implements Runnable {
    static int runs;

    static long sum(Scale scale) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += scale.apply(i) + Rates.base();
        return sum;
    }

    static void attempt(String name, Supplier<Object> part) {
        try {
            System.out.println(name + ": " + part.get());
        } catch (LinkageError error) {
            System.out.println(name + ": " + error.getClass().getName());
        } catch (RuntimeException exception) {
            System.out.println(name + ": " + exception + " at " + exception.getStackTrace()[0]);
        }
    }

    @Override
    public void run() {
        attempt("own statics", () -> ++runs);
        attempt("lambda", () -> sum(value -> value * 3));
        attempt("subclass", () -> sum(new Discount()));
        attempt("cast", () -> Program.<Rates>cast(new Discount()).rounding());
        attempt("trace", () -> Rates.base() / (runs - 1));
        attempt("loader", () -> Rates.class.getClassLoader() == Discount[].class.getClassLoader());
    }

    static <T> T cast(Object object) {
        @SuppressWarnings("unchecked")
        T cast = (T) object;
        return cast;
    }
}
