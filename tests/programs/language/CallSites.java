import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.*;
import java.util.function.*;

/** The corners of the invokedynamic sites that are lowered at build time. */
public class CallSites {
    interface Marker {}
    interface Source { Object get(); }
    interface TextSource { String get(); }
    interface BothSources extends Source, TextSource {}
    interface Wide { double apply(byte b, char c, int i, long l, float f); }
    interface Defaults {
        private String secret() { return "private interface method"; }
        static String fixed() { return "static interface method"; }
        default Supplier<String> reveal() { return this::secret; }
    }

    record Noisy(String name) {
        @Override public boolean equals(Object other) { System.out.print("equals " + name + "; "); return true; }
        @Override public int hashCode() { System.out.print("hash " + name + "; "); return name.length(); }
        @Override public String toString() { System.out.print("text " + name + "; "); return name.isEmpty() ? null : name; }
    }
    record Everything(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, String é) {}
    record Empty() {}
    record Pair(Noisy first, Noisy second) {}

    sealed interface Suit permits Red, Black {}
    enum Red implements Suit { HEARTS, DIAMONDS { @Override public String toString() { return "HEARTS"; } } }
    enum Black implements Suit { CLUBS, SPADES }

    static long twice(long value) { return 2 * value; }
    static double sum(int a, long b, float c, double d, double e) { return a + b + c + d + e; }
    @SuppressWarnings("unchecked") static <T> T pretend(Object value) { return (T) value; }

    static void show(Supplier<?> action) {
        try {
            System.out.println(action.get());
        } catch (ClassCastException | NullPointerException e) {
            System.out.println(e.getClass().getName());
        }
    }

    static void conversions() {
        Function<Integer, Object> widened = CallSites::twice;
        Function<Character, Long> fromChar = CallSites::twice;
        ToDoubleFunction<Short> toDouble = CallSites::twice;
        IntFunction<String> boxed = Objects::toString;
        ToIntFunction<Object> unboxed = CallSites::<Integer>pretend;
        Predicate<Object> truth = CallSites::<Boolean>pretend;
        LongConsumer dropped = CallSites::twice;
        Wide wide = CallSites::sum;
        dropped.accept(1);
        show(() -> widened.apply(21) + " " + fromChar.apply('a') + " " + toDouble.applyAsDouble((short) -4));
        show(() -> boxed.apply(7) + " " + unboxed.applyAsInt(8) + " " + truth.test(true));
        show(() -> wide.apply((byte) -1, '\uffff', 3, 4, 0.5f));
        show(() -> widened.apply(null));
        show(() -> CallSites.<Function<Object, Object>>pretend(widened).apply(1L));
        show(() -> unboxed.applyAsInt("text"));
        show(() -> unboxed.applyAsInt(2.5));
    }

    static void shapes() throws Exception {
        Function<Integer, ArrayList<String>> constructor = ArrayList::new;
        Supplier<Integer> bound = new ArrayList<>(List.of(1, 2))::size;
        Supplier<String> fixed = Defaults::fixed;
        BothSources both = () -> "bridged";
        Runnable marked = (Runnable & Marker) () -> {};
        show(() -> constructor.apply(3) + " " + bound.get() + " " + fixed.get() + " " + new Defaults() {}.reveal().get());
        show(() -> ((Source) both).get() + " " + ((TextSource) both).get());
        show(() -> (marked instanceof Marker) + " " + (marked instanceof Serializable));
        Supplier<Runnable> factory = () -> () -> {};
        show(() -> factory.get() == factory.get());

        long big = Long.parseLong("5000000000");
        char letter = "é".charAt(0);
        Supplier<String> saved = (Supplier<String> & Serializable) () -> big + "" + letter;
        Method writeReplace = saved.getClass().getDeclaredMethod("writeReplace");
        writeReplace.setAccessible(true);
        SerializedLambda form = (SerializedLambda) writeReplace.invoke(saved);
        show(() -> List.of(form.getFunctionalInterfaceClass(), form.getFunctionalInterfaceMethodSignature(),
                form.getImplMethodKind(), form.getImplMethodSignature(), form.getInstantiatedMethodType(),
                form.getCapturedArg(0), form.getCapturedArg(1)));
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(saved);
        show((Supplier<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
    }

    static void units(String text) {
        System.out.println(text.chars().mapToObj(Integer::toHexString).toList());
    }

    static void concatenations(String text, String nothing, char narrow, char wide, byte b, long l, float f, boolean z) {
        units("\1" + text + "\2\0" + narrow);
        units("\ud800" + narrow + "\udc00");
        units(narrow + "" + wide + b);
        units("" + wide);
        show(() -> nothing + nothing);
        show(() -> "" + nothing + "|" + (text + "" == text) + b + l + f + z + (double) f);
        show(() -> List.of("" + b, "" + l, "" + f, "" + z, "<" + text, text + ">", "<" + l + ">", z + text));
    }

    static void records() {
        record Local(int[] values, double d) {}
        Supplier<Everything> everything = () -> new Everything(true, (byte) -1, '€', (short) -2, 3, 1L << 40, Float.NaN, -0.0, null, "x");
        show(() -> everything.get() + " " + everything.get().hashCode() + " " + everything.get().equals(everything.get()));
        show(() -> new Empty() + " " + new Empty().hashCode() + " " + new Empty().equals(new Empty()) + " " + new Empty().equals(null));
        show(() -> new Local(null, 0.0) + " " + new Local(null, 0.0).equals(new Local(null, -0.0)));
        Supplier<Pair> pair = () -> new Pair(new Noisy("one"), new Noisy(""));
        show(() -> pair.get().equals(pair.get()));
        show(() -> pair.get().hashCode());
        show(() -> pair.get().toString());
    }

    static void switches() {
        for (Object value : new Object[] {null, "", "long text", 1, new int[0], Red.HEARTS, Red.DIAMONDS, Black.CLUBS, 2L}) {
            System.out.print(switch (value) {
                case null -> "null ";
                case String s when s.isEmpty() -> "empty ";
                case String s -> "string ";
                case int[] array -> "array ";
                case Red.DIAMONDS -> "diamonds ";
                case Suit suit -> "suit ";
                case Integer i when i > 1 -> "large ";
                default -> "other ";
            });
        }
        for (Character c : List.of('a', 'b', 'z')) {
            System.out.print(switch (c) { case 'a' -> 0; case Character d when d < 'c' -> 1; case Character d -> 2; });
        }
        for (Integer i : List.of(-70000, 5, 6)) {
            System.out.print(switch (i) { case -70000 -> 0; case Integer j when j == 5 -> 1; default -> 2; });
        }
        for (String s : List.of("\ud800", "a", "b")) {
            System.out.print(switch (s) { case "\ud800" -> 0; case String t when t.equals("a") -> 1; default -> 2; });
        }
        for (Red red : Arrays.asList(Red.HEARTS, Red.DIAMONDS, null)) {
            System.out.print(switch (red) { case null -> 0; case Red r when r.ordinal() > 5 -> 1; case HEARTS -> 2; case Red r -> 3; });
        }
        System.out.println();
    }

    public static void main(String[] args) throws Exception {
        conversions();
        shapes();
        concatenations("t", null, 'ÿ', '\udfff', (byte) -128, Long.MIN_VALUE, 1e10f, false);
        records();
        switches();
    }
}
