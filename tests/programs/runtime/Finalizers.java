// Checks that finalizers run once, may resurrect or throw, and wait for a reachability fence.
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

@SuppressWarnings("removal")
public class Finalizers {
    static final Set<String> finalized = new ConcurrentSkipListSet<>();
    static final AtomicInteger phoenixRuns = new AtomicInteger();
    static volatile Phoenix risen;

    static class Named implements Cloneable {
        String name;

        Named(String name) { this.name = name; }
        @Override protected void finalize() { finalized.add(name); }
        void cloneAs(String copy) throws CloneNotSupportedException { ((Named) clone()).name = copy; }
    }
    static class Inheriting extends Named { Inheriting() { super("inherited"); } }
    static class Silenced extends Named { Silenced() { super("silenced"); } @Override protected void finalize() { } }
    static class Unfinished extends Named { Unfinished() { super("constructor threw"); throw new IllegalStateException(); } }
    static class Throwing extends Named {
        Throwing() { super("finalizer threw"); }
        @Override protected void finalize() { super.finalize(); throw new IllegalStateException("ignored"); }
    }
    static class Phoenix {
        final int[] kept = {1, 2, 3};
        @Override protected void finalize() { phoenixRuns.incrementAndGet(); risen = this; }
    }

    static boolean collectUntil(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 1000 && !condition.getAsBoolean(); i++) {
            System.gc();
            Thread.sleep(10);
        }
        return condition.getAsBoolean();
    }

    static void abandon() throws Exception {
        new Named("never escaped");
        new Named("original").cloneAs("clone");
        new Inheriting();
        new Silenced();
        new Throwing();
        Named.class.getDeclaredConstructor(String.class).newInstance("reflective");
        try { new Unfinished(); } catch (IllegalStateException e) { System.out.println("constructor failed"); }
    }

    static List<Reference<Phoenix>> abandonPhoenix() {
        Phoenix phoenix = new Phoenix();
        return List.of(new WeakReference<>(phoenix), new PhantomReference<>(phoenix, null));
    }

    static void inspectRisen() { System.out.println("its fields: " + Arrays.toString(risen.kept)); }

    public static void main(String[] args) throws Exception {
        Named fenced = new Named("fenced");
        abandon();
        System.out.println("finalized: " + collectUntil(() -> finalized.size() >= 7) + " " + finalized);
        Reference.reachabilityFence(fenced);

        var references = abandonPhoenix();
        System.out.println("resurrected: " + collectUntil(() -> risen != null));
        inspectRisen();
        System.out.println("weak cleared: " + references.get(0).refersTo(null) + ", phantom cleared: " + references.get(1).refersTo(null));
        risen = null;
        System.out.println("second death: " + collectUntil(() -> references.get(1).refersTo(null)) + ", finalizer runs: " + phoenixRuns);
    }
}
