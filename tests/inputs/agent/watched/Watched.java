import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

public class Watched {
    public static void main(String[] args) throws Exception {
        System.out.println("main has begun");
        if (args.length > 0) {
            changeLoadedClass((Instrumentation) System.getProperties().get("tools"));
            return;
        }
        if (System.getProperty("never") != null) {
            new Unused();
        }
        System.out.println("factor " + Factor.get());
        System.out.println("table " + Factor.NONE.getClass().getComponentType().isInstance(new Scaled()));
        long sum = 0;
        for (int round = 0; round < 500; round++) {
            sum += Inlining.scale(round) + Inlining.withLambda(round) + Apart.mix(round) + Waiting.add(round) + new Scaled().own();
        }
        System.out.println("sum " + sum);
        if (System.getProperties().get("tools") instanceof Instrumentation tools) {
            System.out.println("calls " + Class.forName("tracer.boot.Tally").getField("calls").get(null));
            System.out.println("an array is measured: " + (tools.getObjectSize(new long[100]) >= 800));
            System.out.println("listed: " + Arrays.asList(tools.getInitiatedClasses(Watched.class.getClassLoader())).contains(Apart.class));
        }
    }

    static void changeLoadedClass(Instrumentation tools) throws Exception {
        System.out.println("can redefine: " + tools.isRedefineClassesSupported() + ", modifiable: " + tools.isModifiableClass(Watched.class));
        try {
            tools.redefineClasses(new ClassDefinition(Watched.class, new byte[0]));
        } catch (UnsupportedOperationException e) {
            System.out.println("redefining is unsupported");
        }
        try {
            tools.retransformClasses(Watched.class);
        } catch (UnmodifiableClassException e) {
            System.out.println("the class is unmodifiable");
        }
    }
}

class Unused {}

class Factor {
    static final Factor[] NONE = new Factor[0];

    static int get() {
        return 3;
    }

    int own() {
        return 3;
    }
}

class Scaled extends Factor {}

/** Its code has Factor's inlined. */
class Inlining {
    static int scale(int value) {
        return value * Factor.get();
    }

    static int withLambda(int value) {
        IntUnaryOperator operator = it -> it + Factor.get();
        return operator.applyAsInt(value);
    }
}

class Apart {
    static int mix(int value) {
        return value * 31 ^ value >>> 3;
    }
}

/** Its code names a class that it never uses. */
class Waiting {
    static int add(int value) {
        return value < 0 ? watched.Rare.value() : value + 1;
    }
}
