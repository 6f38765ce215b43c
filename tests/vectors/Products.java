import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.MemorySegment;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import jdk.incubator.vector.*;

/** Loops as libraries write them. Each is called until a million calls have needed no collection, and so no box. */
public class Products {
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;

    static FloatVector fma(FloatVector a, FloatVector b, FloatVector sum) {
        return a.fma(b, sum);
    }

    static float dot(float[] a, float[] b) {
        FloatVector even = FloatVector.zero(FLOATS), odd = even;
        int i = 0;
        for (int step = FLOATS.length(); i + 2 * step <= a.length; i += 2 * step) {
            even = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), even);
            odd = fma(FloatVector.fromArray(FLOATS, a, i + step), FloatVector.fromArray(FLOATS, b, i + step), odd);
        }
        // This one never runs.
        for (; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            odd = fma(FloatVector.fromArray(FLOATS, a, i), FloatVector.fromArray(FLOATS, b, i), odd);
        }
        for (; i < a.length; i += FLOATS.length()) {
            var rest = FLOATS.indexInRange(i, a.length);
            even = even.add(FloatVector.fromArray(FLOATS, a, i, rest).mul(FloatVector.fromArray(FLOATS, b, i, rest)));
        }
        return even.add(odd).reduceLanes(ADD);
    }

    interface Source {
        ByteVector load(VectorSpecies<Byte> species, int index);
    }

    static int dot(Source a, Source b, int length) {
        var sum = IntVector.zero(IntVector.SPECIES_256);
        for (int i = 0; i < ByteVector.SPECIES_64.loopBound(length); i += ByteVector.SPECIES_64.length()) {
            var left = a.load(ByteVector.SPECIES_64, i).convertShape(B2I, IntVector.SPECIES_256, 0);
            var right = b.load(ByteVector.SPECIES_64, i).convertShape(B2I, IntVector.SPECIES_256, 0);
            sum = sum.add(left.mul(right));
        }
        return sum.reduceLanes(ADD);
    }

    static int count(byte[] text, byte wanted) {
        var species = ByteVector.SPECIES_256;
        int count = 0;
        for (int i = 0; i < species.loopBound(text.length); i += species.length()) {
            count += ByteVector.fromArray(species, text, i).eq(wanted).trueCount();
        }
        return count;
    }

    static void settle(String name, DoubleSupplier loop) {
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        LongSupplier collections = () -> collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
        for (long before = -1, quiet = 0; quiet < 50; quiet = before == (before = collections.getAsLong()) ? quiet + 1 : 0) {
            for (int i = 0; i < 20_000; i++) {
                loop.getAsDouble();
            }
        }
        System.out.println(name + " " + loop.getAsDouble());
    }

    public static void main(String[] args) {
        var random = new Random(1);
        byte[] a = new byte[1027], b = new byte[a.length];
        float[] x = new float[a.length], y = new float[a.length];
        random.nextBytes(a);
        random.nextBytes(b);
        for (int i = 0; i < a.length; i++) {
            x[i] = a[i] % 16;
            y[i] = b[i] % 16;
        }
        settle("floats", () -> dot(x, y));
        var segment = MemorySegment.ofArray(b);
        Source array = (species, i) -> ByteVector.fromArray(species, a, i);
        Source memory = (species, i) -> ByteVector.fromMemorySegment(species, segment, i, ByteOrder.nativeOrder());
        settle("bytes", () -> dot(array, memory, a.length));
        System.out.println("other sources " + dot(memory, array, a.length) + " " + dot(array, null, 0));
        settle("count", () -> count(a, b[0]));
    }
}
