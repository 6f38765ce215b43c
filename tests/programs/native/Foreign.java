// Downcalls and upcalls of java.lang.foreign, with the C library and with Foreign/shapes.c.
// options: --enable-native-access=ALL-UNNAMED
// collect-every: 1048576
import static java.lang.foreign.FunctionDescriptor.of;
import static java.lang.foreign.FunctionDescriptor.ofVoid;
import static java.lang.foreign.MemoryLayout.*;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.util.*;

public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    /** One in an integer register and a vector register, and one in memory. */
    static final MemoryLayout PAIR = structLayout(JAVA_DOUBLE, JAVA_LONG), BIG = structLayout(sequenceLayout(3, JAVA_LONG));
    static SymbolLookup symbols = LINKER.defaultLookup();

    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(symbols.findOrThrow(name), type, options);
    }

    static MemorySegment callback(String name, FunctionDescriptor type, Arena arena) throws Exception {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, type.toMethodType()), type, arena);
    }

    static int compare(MemorySegment one, MemorySegment other) {
        return Integer.compare(one.get(JAVA_INT, 0), other.get(JAVA_INT, 0));
    }

    static MemorySegment negate(MemorySegment pair) {
        pair.set(JAVA_DOUBLE, 0, -pair.get(JAVA_DOUBLE, 0));
        pair.set(JAVA_LONG, 8, -pair.get(JAVA_LONG, 8));
        return pair;
    }

    static float many(byte a, short b, int c, long d, int e, int f, byte g, float h) {
        System.gc();
        show("upcall", List.of(a, b, c, d, e, f, g, h));
        return h * 2;
    }

    static Thread started;

    static void onThread() {
        started = Thread.currentThread();
        System.gc();
    }

    public static void main(String[] args) throws Throwable {
        show("strlen", (long) function("strlen", of(JAVA_LONG, ADDRESS)).invokeExact(ARENA.allocateFrom("seven..")));
        show("pow", (double) function("pow", of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE)).invokeExact(2.0, 10.0));
        show("absent", symbols.find("no such function"));

        MemorySegment text = ARENA.allocate(40);
        var print = function("sprintf", of(JAVA_INT, ADDRESS, ADDRESS, JAVA_DOUBLE, JAVA_INT), Linker.Option.firstVariadicArg(2));
        show("variadic", (int) print.invokeExact(text, ARENA.allocateFrom("%.2f %d"), 0.5, -1) + " " + text.getString(0));

        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        var close = function("close", of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
        show("errno", (int) close.invokeExact(state, -1) + " " + state.get(JAVA_INT, 0));

        byte[] bytes = new byte[4];
        var fill = function("memset", ofVoid(ADDRESS, JAVA_INT, JAVA_LONG), Linker.Option.critical(true));
        fill.invokeExact(MemorySegment.ofArray(bytes).asSlice(1), 9, 2L);
        show("critical", Arrays.toString(bytes));

        try (Arena arena = Arena.ofConfined()) {
            MemorySegment numbers = arena.allocateFrom(JAVA_INT, 3, -1, 2, 0);
            AddressLayout pointer = ADDRESS.withTargetLayout(JAVA_INT);
            function("qsort", ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                    .invokeExact(numbers, 4L, 4L, callback("compare", of(JAVA_INT, pointer, pointer), arena));
            show("qsort", Arrays.toString(numbers.toArray(JAVA_INT)));
        }

        try (var library = Foreign.class.getResourceAsStream("libshapes.so"); Arena arena = Arena.ofConfined()) {
            Files.copy(library, Path.of("libshapes.so"));
            symbols = SymbolLookup.libraryLookup(Path.of("libshapes.so"), arena);

            var pair = (MemorySegment) function("relay_pair", of(PAIR, ADDRESS)).invoke(arena, callback("negate", of(PAIR, PAIR), arena));
            show("two registers", pair.get(JAVA_DOUBLE, 0) + " " + pair.get(JAVA_LONG, 8));
            var big = (MemorySegment) function("reverse", of(BIG, BIG)).invoke(arena, arena.allocateFrom(JAVA_LONG, 1, 2, 3));
            show("memory", Arrays.toString(big.toArray(JAVA_LONG)));

            var many = of(JAVA_FLOAT, JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_BYTE, JAVA_FLOAT);
            show("stack", (float) function("relay_many", many.appendArgumentLayouts(ADDRESS))
                    .invokeExact((byte) -1, (short) -2, -3, 1L << 40, 5, 6, (byte) -7, 1.5f, callback("many", many, arena)));

            function("on_new_thread", ofVoid(ADDRESS)).invokeExact(callback("onThread", ofVoid(), arena));
            show("C's thread", started.isDaemon() + " " + started.isAlive());
        }
        try { SymbolLookup.libraryLookup("libabsent.so", ARENA); } catch (IllegalArgumentException e) { show("absent", e); }
    }
}
