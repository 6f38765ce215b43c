// Checks that each invokedynamic instruction is a call site of its own, though javac gives equal ones one constant.
import java.io.Serializable;
import java.util.*;
import java.util.function.*;

public class SiteIdentity {
    interface Saved extends Runnable, Serializable {}

    record Point(int x) {}

    static final Runnable FIRST = SiteIdentity::nothing, SECOND = SiteIdentity::nothing;

    // javac copies this into each constructor.
    final Runnable copied = () -> {};

    SiteIdentity() {}

    SiteIdentity(int other) {}

    static void nothing() {}

    static Runnable here() { return SiteIdentity::nothing; }

    static Runnable there() { return SiteIdentity::nothing; }

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    public static void main(String[] args) {
        Set<Runnable> listeners = new HashSet<>();
        for (int i = 0; i < 100; i++) {
            listeners.add(SiteIdentity::nothing);
            listeners.add(SiteIdentity::nothing);
        }
        show("two in a loop", listeners.size() + " " + listeners.remove((Runnable) SiteIdentity::nothing));
        show("one site, called twice", here() == here());
        show("two methods", (here() == there()) + " " + (here().getClass() == there().getClass()));
        show("an initialiser", FIRST == SECOND);
        show("two constructors", (new SiteIdentity().copied == new SiteIdentity().copied) + " " + (new SiteIdentity().copied == new SiteIdentity(1).copied));

        Supplier<Object> one = Object::new, other = Object::new;
        show("constructor references", one == other);
        IntSupplier length = "text"::length, again = "text"::length;
        show("classes of those that capture", length.getClass() == again.getClass());
        show("their names", length.getClass().getName().equals(again.getClass().getName()));

        Saved saved = SiteIdentity::nothing, savedAgain = SiteIdentity::nothing;
        show("serialisable", (saved == savedAgain) + " " + List.of(saved.getClass().getInterfaces()));
        show("made serialisable", List.of(((Runnable & Serializable) () -> {}).getClass().getInterfaces()));

        String text = String.valueOf(args.length), empty = text.substring(1);
        show("concatenations", (text + empty == text) + " " + (empty + text == empty + text) + " " + (empty + empty == ""));
        show("records", new Point(1).toString() == new Point(1).toString());
    }
}
