// Checks calls of C from code that is compiled at run time: those that it makes directly, and those that it cannot.
// options: --enable-native-access=ALL-UNNAMED
import java.lang.foreign.*;
import java.lang.invoke.*;

import static java.lang.foreign.ValueLayout.*;

public class HotDowncalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofAuto();
    static final StructLayout DIVISION = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
    static final MemorySegment STATE = ARENA.allocate(Linker.Option.captureStateLayout());
    static final VarHandle ERRNO = Linker.Option.captureStateLayout().varHandle(MemoryLayout.PathElement.groupElement("errno"));

    static final MethodHandle ABS = function("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle LDEXP = function("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
    static final MethodHandle LDEXPF = function("ldexpf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_INT));
    static final MethodHandle CLOSE = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
    static final MethodHandle LDIV = function("ldiv", FunctionDescriptor.of(DIVISION, JAVA_LONG, JAVA_LONG));
    static final MethodHandle STRLEN = function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
    static final MethodHandle QSORT = function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
    static final FunctionDescriptor FORMAT =
            FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, JAVA_LONG, JAVA_DOUBLE, JAVA_INT);
    static final MethodHandle IN_REGISTERS = function("snprintf", FORMAT, Linker.Option.firstVariadicArg(3));
    static final MethodHandle ON_THE_STACK = function("snprintf", FORMAT.appendArgumentLayouts(JAVA_INT), Linker.Option.firstVariadicArg(3));

    static String trace = "";

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    interface Call {
        Object make(int round) throws Throwable;
    }

    static void check(String what, Call call) throws Throwable {
        int hash = 0;
        for (int round = 0; round < 1600; round++) hash = hash * 31 + call.make(round).hashCode();
        System.out.println(what + ": " + call.make(7) + " " + hash);
    }

    /** It makes garbage, so that objects move while C is running. */
    static int compare(MemorySegment one, MemorySegment other) {
        trace = new Throwable().getStackTrace()[1].getMethodName();
        return Integer.compare(one.get(JAVA_INT, 0), other.get(JAVA_INT, 0));
    }

    static Object sort(MemorySegment numbers, MemorySegment comparator, int round) throws Throwable {
        StringBuilder young = new StringBuilder().append(round);
        for (int i = 0; i < 3; i++) numbers.setAtIndex(JAVA_INT, i, (round + i) * 5 % 7);
        QSORT.invokeExact(numbers, 3L, 4L, comparator);
        return young.append(' ').append(numbers.getAtIndex(JAVA_INT, 2)).append(' ').append(trace).toString();
    }

    public static void main(String[] args) throws Throwable {
        MemorySegment text = ARENA.allocate(100), five = ARENA.allocateFrom("%d %.1f %ld %.2f %d"), six = ARENA.allocateFrom("%d %.1f %ld %.2f %d %d");
        check("an int", round -> (int) ABS.invokeExact(-round));
        check("a double", round -> (double) LDEXP.invokeExact(1.5, round % 20));
        check("a float", round -> (float) LDEXPF.invokeExact(2.5f, round % 20));
        check("errno", round -> {
            ERRNO.set(STATE, 0L, 0);
            return (int) CLOSE.invokeExact(STATE, -1 - round) + " " + (int) ERRNO.get(STATE, 0L);
        });
        check("all the integer registers", round -> (int) IN_REGISTERS.invokeExact(text, 100L, five, round, 0.5, -3L, 1.25, 4) + " " + text.getString(0));
        check("the stack", round -> (int) ON_THE_STACK.invokeExact(text, 100L, six, 1, 0.5, -3L, 1.25, 4, round) + " " + text.getString(0));
        check("two results", round -> ((MemorySegment) LDIV.invokeExact((SegmentAllocator) SegmentAllocator.prefixAllocator(text), 100L + round, 7L)).get(JAVA_LONG, 8));
        check("an array", round -> (long) STRLEN.invokeExact(MemorySegment.ofArray(("round " + round + "\0").getBytes())));

        AddressLayout toInt = ADDRESS.withTargetLayout(JAVA_INT);
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, toInt, toInt);
        MemorySegment comparator = LINKER.upcallStub(MethodHandles.lookup().findStatic(HotDowncalls.class, "compare", type.toMethodType()), type, ARENA);
        check("calling back", round -> sort(text, comparator, round));
    }
}
