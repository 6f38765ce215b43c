// Checks how lookups resolve and select members, and how they fail.
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.*;

public class HandleResolution {
    interface Greeter {
        String name();
        default String greet() { return "hello " + name(); }
        private String own() { return "own"; }
        static String shared() { return "shared"; }
    }
    static abstract class Base implements Greeter {
        static long count = 5;
        static String label = "label";
        int size = 3;
        String level() { return "base"; }
        final String fixed() { return "fixed"; }
    }
    static class Middle extends Base {
        public String name() { return "middle"; }
        String level() { return "middle"; }
    }
    static class Leaf extends Middle {
        static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
        String level() { return "leaf"; }
        public String greet() { return "hi"; }
        public String toString() { return "a leaf"; }
    }
    static class Lazy {
        static int value;
        static { System.out.println("initialising"); value = 9; }
        static int value() { return value; }
    }

    interface Finder { MethodHandle find() throws Throwable; }

    static void show(String label, Finder finder, Object... arguments) {
        try {
            MethodHandle handle = finder.find();
            System.out.println(label + ": " + handle + " " + Leaf.LOOKUP.revealDirect(handle));
            System.out.println("  " + handle.invokeWithArguments(arguments));
        } catch (Throwable e) {
            System.out.println(label + ": " + e.toString().replaceAll("@\\w+", "") + " <- " + (e.getCause() == null ? null : e.getCause().getClass()));
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = Leaf.LOOKUP;
        MethodType text = methodType(String.class);
        Leaf leaf = new Leaf();
        show("virtual", () -> lookup.findVirtual(Base.class, "level", text), leaf);
        show("final", () -> lookup.findVirtual(Leaf.class, "fixed", text), leaf);
        show("interface", () -> lookup.findVirtual(Greeter.class, "name", text), leaf);
        show("abstract through a class", () -> lookup.findVirtual(Base.class, "name", text), leaf);
        show("default through a class", () -> lookup.findVirtual(Middle.class, "greet", text), leaf);
        show("Object's through an interface", () -> lookup.findVirtual(Greeter.class, "toString", text), leaf);
        show("private in an interface", () -> lookup.findVirtual(Greeter.class, "own", text), leaf);
        show("static in an interface", () -> lookup.findStatic(Greeter.class, "shared", text));
        show("special", () -> lookup.findSpecial(Base.class, "level", text, Leaf.class), leaf);
        show("special default", () -> lookup.findSpecial(Middle.class, "greet", text, Leaf.class), leaf);
        show("unreflected special", () -> lookup.unreflectSpecial(Middle.class.getDeclaredMethod("level"), Leaf.class), leaf);
        show("unreflected interface", () -> lookup.unreflect(Greeter.class.getMethod("greet")), leaf);
        show("constructor", () -> lookup.findConstructor(Leaf.class, methodType(void.class)));
        show("inherited field", () -> lookup.findGetter(Leaf.class, "size", int.class), leaf);
        show("static setter", () -> lookup.findStaticSetter(Leaf.class, "label", String.class), "changed");
        show("static getter", () -> lookup.unreflectGetter(Base.class.getDeclaredField("label")));
        show("static value", () -> lookup.findStaticGetter(Base.class, "count", long.class));
        show("initialises when called", () -> lookup.findStatic(Lazy.class, "value", methodType(int.class)));

        show("missing method", () -> lookup.findVirtual(Leaf.class, "level", methodType(int.class)));
        show("missing field", () -> lookup.findGetter(Leaf.class, "size", long.class));
        show("inherited constructor", () -> lookup.findConstructor(Greeter.class, methodType(void.class)));
        show("static as virtual", () -> lookup.findVirtual(Lazy.class, "value", methodType(int.class)));
        show("virtual as static", () -> lookup.findStatic(Leaf.class, "level", text));
        show("static field as instance", () -> lookup.findGetter(Base.class, "count", long.class));
        show("private method", () -> lookup.findVirtual(ArrayList.class, "grow", methodType(Object[].class)));
        show("private field", () -> lookup.findGetter(String.class, "hash", int.class));
        show("primitive", () -> lookup.findVirtual(int.class, "toString", text));
        show("initialiser", () -> lookup.findStatic(Lazy.class, "<clinit>", methodType(void.class)));
        System.out.println(Arrays.toString((int[]) lookup.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {1})));
        System.out.println(lookup.findVirtual(MethodHandle.class, "invoke", text).invoke(MethodHandles.constant(String.class, "invoker")));
    }
}
