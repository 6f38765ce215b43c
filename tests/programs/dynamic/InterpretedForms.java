// Checks method handles whose forms the JDK interprets, which call invokeBasic and the linkers through handles of their own.
// options: -Djava.lang.invoke.MethodHandle.COMPILE_THRESHOLD=5
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;

public class InterpretedForms {
    static double scale(long value, float factor, String unit) { return value * factor + unit.length(); }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle scale = lookup.findStatic(InterpretedForms.class, "scale", methodType(double.class, long.class, float.class, String.class));
        MethodHandle length = lookup.findVirtual(CharSequence.class, "length", methodType(int.class));
        MethodHandle combined = MethodHandles.filterArguments(MethodHandles.insertArguments(scale, 1, 1.5f), 0,
                length.asType(methodType(long.class, CharSequence.class)));
        for (int round = 0; round < 10; round++) System.out.println(combined.invoke("x".repeat(round), "mm"));
    }
}
