import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Workloads for the collector. */
final class Heaps {
    private static final int MEGABYTE = 1 << 20;

    /** All that is in it follows from its key, so whoever finds one can tell whether it is whole. */
    private static final class Tree {
        final int key, hash;
        final Tree left, right;
        final byte[] payload;

        Tree(int key, int depth) {
            this.key = key;
            payload = new byte[key & 127];
            Arrays.fill(payload, (byte) key);
            left = depth == 0 ? null : new Tree(key * 31 + 1, depth - 1);
            right = depth == 0 ? null : new Tree(key * 37 + 2, depth - 1);
            hash = key % 5 == 0 ? System.identityHashCode(this) : 0;
        }

        void check(int expectedKey, int depth) {
            Stress.check(key == expectedKey && payload.length == (key & 127) && (left == null) == (depth == 0));
            Stress.check(hash == 0 || hash == System.identityHashCode(this));
            for (byte value : payload) Stress.check(value == (byte) key);
            if (depth == 0) return;
            left.check(key * 31 + 1, depth - 1);
            right.check(key * 37 + 2, depth - 1);
        }
    }

    /** 256 platform threads and then 2,000 virtual ones swap trees through one table, and lock those that they find. */
    static void manyThreads(int trees) {
        var table = new AtomicReferenceArray<Tree>(4096);
        for (int threads : new int[] {256, 2000}) {
            Stress.inThreads(threads, threads == 256 ? Thread.ofPlatform() : Thread.ofVirtual(), number -> {
                var random = new SplittableRandom(number);
                for (int i = 0; i < trees / 2 / threads; i++) {
                    int key = random.nextInt();
                    Tree own = new Tree(key, 3);
                    var weak = new WeakReference<>(own);
                    if (i % 16 == 0) Thread.yield();
                    if (table.getAndSet(random.nextInt(table.length()), own) instanceof Tree other) {
                        synchronized (other) {
                            other.check(other.key, 3);
                        }
                    }
                    Stress.check(weak.get() == own);
                    own.check(key, 3);
                }
            });
        }
    }

    /** Arrays of up to this many megabytes, which is more than the nursery has, that refer to young objects. */
    static void hugeArrays(int megabytes) {
        var random = new SplittableRandom(1);
        Tree[] previous = {};
        for (int round = 1; round <= 12; round++) {
            int length = (int) ((long) megabytes * MEGABYTE / 4 * (round % 4 + 1) / 4);
            int[] keys = new int[length];
            Tree[] trees = round % 2 == 0 ? Arrays.copyOf(previous, length) : new Tree[length];
            for (int i = 0; i < length; i++) {
                Stress.check(keys[i] == 0);
                if (trees[i] != null) keys[i] = trees[i].key;
            }
            for (int i = 0; i < length / 128; i++) {
                int index = random.nextInt(length);
                trees[index] = new Tree(keys[index] = random.nextInt() | 1, 1);
            }
            previous = trees.clone();
            for (int i = 0; i < length; i++) {
                if (keys[i] == 0) Stress.check(previous[i] == null);
                else previous[i].check(keys[i], 1);
            }
        }
    }

    /** Builds this many megabytes of small objects, replaces a quarter of them at random, and checks them all. */
    static void liveData(int megabytes) {
        final int depth = 6, nodeSize = 32 + 16 + 67;
        var forest = new Tree[(int) ((long) megabytes * MEGABYTE / nodeSize / ((2 << depth) - 1))];
        Arrays.setAll(forest, i -> new Tree(i, depth));
        new SplittableRandom(1).ints(forest.length / 4, 0, forest.length).forEach(i -> forest[i] = new Tree(i, depth));
        System.gc();
        System.out.println("live: " + (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) / MEGABYTE);
        for (int i = 0; i < forest.length; i++) forest[i].check(i, depth);
    }

    /** Has each of these threads allocate until it is refused, and then goes on. */
    static void fill(int threads) {
        System.out.println("maximum: " + Runtime.getRuntime().maxMemory() / MEGABYTE);
        for (int round = 0; round < 3; round++) {
            Stress.inThreads(threads, number -> {
                try {
                    List<Object> kept = new ArrayList<>();
                    while (true) kept.add(number % 2 == 0 ? new Tree(number, 4) : new long[40_000]);
                } catch (OutOfMemoryError _) {
                    // What the thread kept is garbage now.
                }
            });
            new Tree(round, 12).check(round, 12);
        }
    }
}
