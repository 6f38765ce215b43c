// Checks type tests and dispatch in a deep hierarchy, over many interfaces, and where packages limit overriding.
// collect-every: 4096
import java.io.Serializable;
import java.util.List;
import java.util.function.Supplier;

public class Hierarchies {
    interface A { default String a() { return "A"; } }
    interface B { default String b() { return "B"; } }
    interface C extends A { @Override default String a() { return "C" + A.super.a(); } }
    interface D extends A, B { }
    interface E extends C, D { String e(); }
    interface F { String e(); }
    interface G extends F { @Override default String e() { return "G"; } }
    interface H { default String h() { return "H"; } }
    interface I extends H { @Override String h(); }
    interface J { @Override String toString(); }
    interface K extends J { }
    interface Unused { }

    static class L0 implements A { String name() { return "0"; } @Override public String toString() { return getClass().getSimpleName(); } }
    static class L1 extends L0 implements B { }
    static class L2 extends L1 implements D { @Override String name() { return "2" + super.name(); } }
    static class L3 extends L2 implements C { }
    static class L4 extends L3 implements G { }
    static class L5 extends L4 implements H { }
    static class L6 extends L5 implements E { @Override public String e() { return "6" + super.e(); } }
    abstract static class L7 extends L6 implements I { @Override abstract String name(); }
    static class L8 extends L7 { @Override String name() { return "8"; } @Override public String h() { return "8"; } }
    static class L9 extends L8 implements K { }
    static class L10 extends L9 { @Override public String b() { return "10" + super.b(); } }
    static class L11 extends L10 implements Serializable { @Override String name() { return "11" + super.name(); } }
    static final class L12 extends L11 implements Cloneable { }
    static final class Cousin10 extends L9 { }

    static String bits(boolean... tests) {
        StringBuilder text = new StringBuilder();
        for (boolean test : tests) text.append(test ? '1' : '.');
        return text.toString();
    }

    static String attempt(Supplier<Object> action) {
        try { return "" + action.get(); } catch (ClassCastException | ArrayStoreException e) { return e.getClass().getSimpleName(); }
    }

    static String types(Object o) {
        return bits(o instanceof L0, o instanceof L5, o instanceof L6, o instanceof L7, o instanceof L8, o instanceof L9, o instanceof L10,
                o instanceof L11, o instanceof L12, o instanceof Cousin10) + " "
                + bits(o instanceof A, o instanceof B, o instanceof C, o instanceof D, o instanceof E, o instanceof F, o instanceof G,
                o instanceof H, o instanceof I, o instanceof J, o instanceof K, o instanceof Unused, o instanceof Serializable, o instanceof Cloneable) + " "
                + bits(o instanceof Object[], o instanceof L0[], o instanceof L9[], o instanceof L11[], o instanceof J[], o instanceof A[][],
                o instanceof Cloneable[], o instanceof Object[][], o instanceof int[]);
    }

    public static void main(String[] args) {
        for (L0 o : List.of(new L0(), new L1(), new L2(), new L3(), new L4(), new L5(), new L6(), new L8(), new L9(), new L10(), new L11(), new L12(), new Cousin10())) {
            System.out.println(o + " " + types(o) + " " + o.name() + " " + o.a() + " " + (o instanceof B b ? b.b() : "-") + " "
                    + (o instanceof F f ? f.e() : "-") + " " + (o instanceof H h ? h.h() : "-") + " " + attempt(() -> ((K) o).toString()) + " "
                    + attempt(() -> ((L10) o).b()) + " " + attempt(() -> ((Object[]) new L10[1])[0] = o) + " " + attempt(() -> ((Object[]) new I[1])[0] = o));
        }
        for (Object o : new Object[] {new L8[0], new L12[0], new Cousin10[0], new K[0], new E[0][], new L12[0][0][0], new int[0], new int[0][], null}) {
            System.out.println((o == null ? null : o.getClass().getSimpleName()) + " " + types(o) + " " + attempt(() -> (((Object[]) new L9[1][])[0] = o) == o));
        }
        for (north.Top o : List.of(new north.Top(), new south.Stranger(), new north.Returned(), new north.Opened(), new south.Heir())) {
            System.out.println(o.getClass().getName() + ": " + o.fromNorth() + " " + (o instanceof south.Stranger s ? s.fromSouth() : "-"));
        }
    }
}
