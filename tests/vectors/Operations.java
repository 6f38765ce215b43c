import static jdk.incubator.vector.VectorOperators.*;

import java.lang.constant.ConstantDescs;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import java.util.*;
import jdk.incubator.vector.*;
import jdk.incubator.vector.Vector;

/**
 * Prints a digest of what each operation of the vector API gives for each species. The arguments choose every Nth pair.
 * Each pair gets a copy of {@link Kernel}, so that both are constants, as they are in a program that is written for speed.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public class Operations {
    static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;
    static final int SIZE = 64, INPUTS = 40, ROUNDS = 12;
    static final List<Class<?>> LANES = List.of(byte.class, short.class, int.class, long.class, float.class, double.class);
    static final List<VectorShape> SHAPES = List.of(VectorShape.S_64_BIT, VectorShape.S_128_BIT, VectorShape.S_256_BIT, VectorShape.S_512_BIT);

    /** Gives a vector, a mask, a shuffle, a number or a truth value. */
    interface Operation {
        Object on(VectorSpecies species, Vector a, Vector b, VectorMask m, int n, MemorySegment memory);
    }

    interface Runner {
        Object run(MemorySegment memory, long mask, int n);
    }

    static class Kernel implements Runner {
        static final VectorSpecies SPECIES = data(VectorSpecies.class, 0);
        static final Operation OPERATION = data(Operation.class, 1);

        static <T> T data(Class<T> type, int index) {
            try {
                return MethodHandles.classDataAt(MethodHandles.lookup(), ConstantDescs.DEFAULT_NAME, type, index);
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }

        public Object run(MemorySegment memory, long mask, int n) {
            Vector a = SPECIES.fromMemorySegment(memory, 0, ORDER), b = SPECIES.fromMemorySegment(memory, SIZE, ORDER);
            return OPERATION.on(SPECIES, a, b, VectorMask.fromLong(SPECIES, mask), n, memory);
        }
    }

    static final Map<String, Operation> ALL = new LinkedHashMap<>();

    static {
        for (var op : List.of(ABS, NEG, SQRT, NOT, BIT_COUNT, ZOMO, REVERSE_BYTES, LEADING_ZEROS_COUNT)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.lanewise(op));
            ALL.put(op.name() + " masked", (s, a, b, m, n, memory) -> a.lanewise(op, m));
        }
        for (var op : List.of(ADD, SUB, MUL, DIV, MIN, MAX, AND, AND_NOT, OR, XOR, LSHL, ASHR, LSHR, ROL, FIRST_NONZERO, SADD, UMIN)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.lanewise(op, b));
            ALL.put(op.name() + " masked", (s, a, b, m, n, memory) -> a.lanewise(op, b, m));
        }
        for (var op : List.of(ADD, LSHL, ASHR, LSHR, ROL, ROR)) {
            ALL.put(op.name() + " scalar", (s, a, b, m, n, memory) -> a.lanewise(op, n));
            ALL.put(op.name() + " constant masked", (s, a, b, m, n, memory) -> a.lanewise(op, 3, m));
        }
        for (var op : List.of(FMA, BITWISE_BLEND)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.lanewise(op, b, a.neg()));
            ALL.put(op.name() + " masked", (s, a, b, m, n, memory) -> a.lanewise(op, b, b, m));
        }
        for (var op : List.of(EQ, NE, LT, LE, GT, GE, ULT, ULE, UGT, UGE)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.compare(op, b));
            ALL.put(op.name() + " masked", (s, a, b, m, n, memory) -> a.compare(op, b, m));
        }
        for (var op : List.of(IS_DEFAULT, IS_NEGATIVE, IS_FINITE, IS_NAN, IS_INFINITE)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.test(op));
        }
        for (var op : List.of(ADD, MUL, MIN, MAX, AND, OR, XOR)) {
            // The order is open, so sums and products of floats have to be exact.
            boolean rounds = op == ADD || op == MUL;
            ALL.put("reduce " + op, (s, a, b, m, n, memory) -> reduce(rounds ? exact(s, a, b) : a, op, s.maskAll(true)));
            ALL.put("reduce masked " + op, (s, a, b, m, n, memory) -> reduce(rounds ? exact(s, a, b) : a, op, m));
        }
        for (var lane : LANES) {
            for (var shape : SHAPES) {
                VectorSpecies to = VectorSpecies.of(lane, shape);
                ALL.put("cast " + to, (s, a, b, m, n, memory) -> a.castShape(to, 0));
                ALL.put("reinterpret " + to, (s, a, b, m, n, memory) -> a.reinterpretShape(to, 0));
                ALL.put("cast mask " + to, (s, a, b, m, n, memory) -> m.cast(to));
            }
            VectorSpecies to = VectorSpecies.of(lane, VectorShape.S_128_BIT);
            ALL.put("cast upper " + to, (s, a, b, m, n, memory) -> a.castShape(to, 1));
            ALL.put("cast into upper " + to, (s, a, b, m, n, memory) -> a.castShape(to, -1));
        }
        for (var op : List.of(ZERO_EXTEND_B2S, ZERO_EXTEND_B2I, ZERO_EXTEND_S2L, ZERO_EXTEND_I2L)) {
            ALL.put(op.name(), (s, a, b, m, n, memory) -> a.check(op.domainType()).convert((Conversion) op, 1));
        }
        ALL.put("blend", (s, a, b, m, n, memory) -> a.blend(b, m));
        ALL.put("broadcast", (s, a, b, m, n, memory) -> s.broadcast(n));
        ALL.put("addIndex", (s, a, b, m, n, memory) -> a.addIndex(1));
        ALL.put("slice", (s, a, b, m, n, memory) -> a.slice(1, b));
        ALL.put("slice anywhere", (s, a, b, m, n, memory) -> a.slice(n, b));
        ALL.put("unslice", (s, a, b, m, n, memory) -> a.unslice(1, b, 1));
        ALL.put("compress", (s, a, b, m, n, memory) -> a.compress(m));
        ALL.put("rearrange", (s, a, b, m, n, memory) -> a.rearrange(b.toShuffle()));
        ALL.put("rearrange masked", (s, a, b, m, n, memory) -> a.rearrange(s.iotaShuffle(n, 3, true), m));
        ALL.put("rearrange two", (s, a, b, m, n, memory) -> a.rearrange(s.iotaShuffle(n, 1, false), b));
        ALL.put("selectFrom", (s, a, b, m, n, memory) -> a.selectFrom(b));
        ALL.put("selectFrom masked", (s, a, b, m, n, memory) -> a.selectFrom(b, m));
        ALL.put("shuffle", (s, a, b, m, n, memory) -> a.toShuffle());
        ALL.put("lanes", (s, a, b, m, n, memory) -> switch (a) {
            case ByteVector v -> v.withLane(0, v.lane(s.length() - 1)).withLane(n, (byte) -n);
            case ShortVector v -> v.withLane(0, v.lane(s.length() - 1)).withLane(n, (short) -n);
            case IntVector v -> v.withLane(0, v.lane(s.length() - 1)).withLane(n, -n);
            case LongVector v -> v.withLane(0, v.lane(s.length() - 1)).withLane(n, -n);
            case FloatVector v -> v.withLane(0, v.lane(s.length() - 1)).withLane(n, -n);
            default -> ((DoubleVector) a).withLane(0, ((DoubleVector) a).lane(s.length() - 1)).withLane(n, -n);
        });
        ALL.put("mask logic", (s, a, b, m, n, memory) -> m.not().and(a.lt(b)).or(m.xor(a.eq(b))));
        ALL.put("mask counts", (s, a, b, m, n, memory) -> (m.trueCount() * 100 + m.firstTrue()) * 100 + m.lastTrue());
        ALL.put("mask tests", (s, a, b, m, n, memory) -> (m.anyTrue() ? 1 : 0) + (m.allTrue() ? 2 : 0) + (m.laneIsSet(s.length() - 1) ? 4 : 0));
        ALL.put("mask bits", (s, a, b, m, n, memory) -> a.lt(b).toLong());
        ALL.put("mask vector", (s, a, b, m, n, memory) -> m.toVector());
        ALL.put("mask array", (s, a, b, m, n, memory) -> s.loadMask(a.lt(b).toArray(), 0));
        ALL.put("indexInRange", (s, a, b, m, n, memory) -> s.indexInRange(n - 9, 5));
        ALL.put("array", (s, a, b, m, n, memory) -> s.fromArray(a.toArray(), 0));
        ALL.put("store", (s, a, b, m, n, memory) -> {
            a.intoMemorySegment(memory, 2 * SIZE - n, ByteOrder.BIG_ENDIAN);
            return 0;
        });
        ALL.put("store masked", (s, a, b, m, n, memory) -> {
            a.intoMemorySegment(memory, 3 * SIZE - (n & -8), ORDER, m);
            return 0;
        });
        ALL.put("load masked", (s, a, b, m, n, memory) -> load(a, memory, n, m));
        ALL.put("load the rest", (s, a, b, m, n, memory) -> load(a, memory, 3 * SIZE - n * (s.elementSize() / 8), s.indexInRange(0, n)));
        ALL.put("loop", (s, a, b, m, n, memory) -> {
            for (int i = 0; i < n; i++) {
                var before = a;
                a = i % 3 == 0 ? b : a.sub(b, m);
                b = before;
                m = m.not();
            }
            return a.max(b);
        });
        ALL.put("loop that changes the species", (s, a, b, m, n, memory) -> {
            for (int i = 0; i < n; i++) {
                a = i % 2 == 0 ? a.reinterpretAsInts().neg() : a.reinterpretAsBytes().neg();
            }
            return a;
        });
        ALL.put("locked", (s, a, b, m, n, memory) -> {
            synchronized (memory) {
                return a.sub(b);
            }
        });
        ALL.put("caught", (s, a, b, m, n, memory) -> {
            var difference = a.sub(b);
            try {
                return difference.add(s.fromMemorySegment(memory, n * 9, ORDER));
            } catch (IndexOutOfBoundsException e) {
                return difference;
            }
        });
    }

    static Vector exact(VectorSpecies species, Vector a, Vector b) {
        boolean isFloat = species.elementType() == float.class || species.elementType() == double.class;
        return isFloat ? species.broadcast(-1).blend(2, a.lt(b)) : a;
    }

    static Object reduce(Vector a, Associative op, VectorMask m) {
        return switch (a) {
            case FloatVector v -> v.reduceLanes(op, m);
            case DoubleVector v -> v.reduceLanes(op, m);
            default -> a.reduceLanesToLong(op, m) + 31 * a.reduceLanesToLong(op);
        };
    }

    static Vector load(Vector like, MemorySegment memory, long offset, VectorMask m) {
        return switch (like) {
            case ByteVector v -> ByteVector.fromMemorySegment(v.species(), memory, offset, ORDER, m);
            case ShortVector v -> ShortVector.fromMemorySegment(v.species(), memory, offset, ORDER, m);
            case IntVector v -> IntVector.fromMemorySegment(v.species(), memory, offset, ORDER, m);
            case LongVector v -> LongVector.fromMemorySegment(v.species(), memory, offset, ORDER, m);
            case FloatVector v -> FloatVector.fromMemorySegment(v.species(), memory, offset, ORDER, m);
            default -> DoubleVector.fromMemorySegment(like.species(), memory, offset, ORDER, m);
        };
    }

    /** Lanes that are often equal, small, or at the ends of their range. */
    static byte[] input(Class<?> lane, Random random) {
        long[] integers = {0, 1, -1, 2, 7, Byte.MIN_VALUE, Short.MAX_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
        double[] floats = {0.0, -0.0, 1, -1.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 3e9, -1e19, 300.7};
        var bytes = new byte[3 * SIZE];
        var memory = MemorySegment.ofArray(bytes);
        int size = VectorSpecies.of(lane, VectorShape.S_64_BIT).elementSize() / 8, oddness = random.nextInt(3);
        for (int at = 0; at < bytes.length; at += size) {
            boolean isOdd = random.nextInt(2) < oddness;
            double real = isOdd ? floats[random.nextInt(floats.length)] : random.nextGaussian() * 20;
            long bits = lane == float.class ? Float.floatToIntBits((float) real) : lane == double.class ? Double.doubleToLongBits(real)
                    : isOdd ? integers[random.nextInt(integers.length)] : random.nextLong();
            for (int i = 0; i < size; i++) {
                memory.set(ValueLayout.JAVA_BYTE, at + i, (byte) (bits >> 8 * i));
            }
        }
        return bytes;
    }

    /** All NaNs are the same here: the bits of one that arithmetic gives are open. */
    static int digest(Object result) {
        return switch (result) {
            case FloatVector v -> Arrays.hashCode(v.toArray());
            case DoubleVector v -> Arrays.hashCode(v.toArray());
            case Vector v -> Arrays.deepHashCode(new Object[] {v.toArray()});
            case VectorMask m -> Arrays.hashCode(m.toArray());
            case VectorShuffle s -> Arrays.hashCode(s.toArray());
            default -> result.hashCode();
        };
    }

    /** The digests of the rounds, of which there is one if all tiers agree; or none if the pair makes no sense. */
    static Set<Integer> digests(VectorSpecies species, Runner runner) {
        var random = new Random(1);
        var inputs = new byte[INPUTS][];
        Arrays.setAll(inputs, i -> input(species.elementType(), random));
        var digests = new LinkedHashSet<Integer>();
        for (int round = 0; round < ROUNDS; round++) {
            int digest = 0, failures = 0;
            random.setSeed(2);
            for (int i = 0; i < INPUTS; i++) {
                var bytes = inputs[i].clone();
                long mask = i % 8 == 0 ? -1 : i % 8 == 1 ? 0 : random.nextLong();
                try {
                    digest = 31 * digest + digest(runner.run(MemorySegment.ofArray(bytes), mask, i % 2 == 0 ? i : i % 3));
                } catch (RuntimeException | AssertionError e) {
                    digest = 31 * digest + e.getClass().getName().hashCode();
                    failures++;
                }
                digest += Arrays.hashCode(bytes);
            }
            if (failures == INPUTS) {
                break;
            }
            digests.add(digest);
        }
        return digests;
    }

    public static void main(String[] args) throws Throwable {
        byte[] kernel = Operations.class.getResourceAsStream("Operations$Kernel.class").readAllBytes();
        int step = Integer.parseInt(args[0]), count = 0;
        for (var operation : ALL.entrySet()) {
            for (var lane : LANES) {
                for (var shape : SHAPES) {
                    if (count++ % step == 0 && (args.length == 1 || operation.getKey().matches(args[1]))) {
                        VectorSpecies species = VectorSpecies.of(lane, shape);
                        var data = List.of(species, operation.getValue());
                        var copy = MethodHandles.lookup().defineHiddenClassWithClassData(kernel, data, true).lookupClass();
                        var runner = (Runner) copy.getDeclaredConstructor().newInstance();
                        System.out.println(operation.getKey() + " of " + species + ": " + digests(species, runner));
                    }
                }
            }
        }
    }
}
