// Checks every way to store a young object in an old one: each must tell the collector, or the young one is lost.
// options: -Xmx64m
// collect-every: 2097152
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.util.*;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.*;

public class OldToYoung {
    record Young(int id, int[] payload) {
        Young(int id) { this(id, new int[] {id, ~id}); }
        boolean is(int expected) { return id == expected && payload[0] == expected && payload[1] == ~expected; }
    }
    static class Holder { Object plain; volatile Object shared; }
    record Route(String name, Consumer<Object> store, Supplier<Object> load) { }

    static final int LARGE = 300_000;
    static Object global;
    static volatile Object sink;

    static Route field(String name, BiConsumer<Holder, Object> store) {
        Holder holder = new Holder();
        return new Route(name, young -> store.accept(holder, young), () -> holder.plain != null ? holder.plain : holder.shared);
    }

    static Route element(String name, int length, int index, BiConsumer<Object[], Object> store) {
        Object[] array = new Object[length];
        return new Route(name, young -> store.accept(array, young), () -> array[index]);
    }

    public static void main(String[] args) throws Exception {
        VarHandle shared = MethodHandles.lookup().findVarHandle(Holder.class, "shared", Object.class);
        var plain = Holder.class.getDeclaredField("plain");
        var atomics = new AtomicReferenceArray<Object>(100);
        Object[][] copies = new Object[2][];
        ThreadLocal<Object> local = new ThreadLocal<>();
        List<Route> routes = List.of(
                new Route("static", young -> global = young, () -> global),
                field("field", (holder, young) -> holder.plain = young),
                field("volatile", (holder, young) -> holder.shared = young),
                field("release", (holder, young) -> shared.setRelease(holder, young)),
                field("compare and set", (holder, young) -> shared.compareAndSet(holder, holder.shared, young)),
                field("compare and exchange", (holder, young) -> shared.compareAndExchange(holder, holder.shared, young)),
                field("swap", (holder, young) -> shared.getAndSet(holder, young)),
                field("reflection", (holder, young) -> {
                    try { plain.set(holder, young); } catch (IllegalAccessException e) { throw new IllegalStateException(e); }
                }),
                element("element", 3, 2, (array, young) -> array[2] = young),
                element("end of a large array", LARGE, LARGE - 1, (array, young) -> array[LARGE - 1] = young),
                element("fill", 5000, 4321, (array, young) -> Arrays.fill(array, 4000, 4322, young)),
                element("reflective element", 3, 1, (array, young) -> Array.set(array, 1, young)),
                element("arraycopy", 5000, 3999, (array, young) -> {
                    Young[] source = new Young[2000];
                    source[1999] = (Young) young;
                    System.arraycopy(source, 0, array, 2000, 2000);
                }),
                element("overlapping arraycopy", 5000, 3000, (array, young) -> {
                    array[0] = young;
                    System.arraycopy(array, 0, array, 3000, 2000);
                    array[0] = null;
                }),
                new Route("clone of a large array", young -> {
                    Object[] original = new Object[LARGE];
                    original[LARGE / 2] = young;
                    copies[0] = original.clone();
                }, () -> copies[0][LARGE / 2]),
                new Route("grown copy", young -> copies[1] = Arrays.copyOf(new Object[] {young}, LARGE), () -> copies[1][0]),
                new Route("atomic element", young -> atomics.getAndSet(99, young), () -> atomics.get(99)),
                new Route("thread local", local::set, local::get));

        System.gc();
        int[] intact = new int[routes.size()];
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < routes.size(); i++) routes.get(i).store.accept(new Young(round * 100 + i));
            for (int i = 0; i < 40_000; i++) sink = new byte[1000];
            for (int i = 0; i < routes.size(); i++) if (((Young) routes.get(i).load.get()).is(round * 100 + i)) intact[i]++;
        }
        for (int i = 0; i < routes.size(); i++) System.out.println(routes.get(i).name + ": intact " + intact[i] + " times");
    }
}
