// Checks what reflection reads from the attributes of classes, arrays, primitive types and lambdas.
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public class ClassMetadata {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.PARAMETER, ElementType.RECORD_COMPONENT, ElementType.METHOD})
    @interface Mark { long value() default 1L << 40; String text() default "a\0\ud800"; float part() default 0.5f; }

    sealed interface Tree<T extends @Mark(2) Comparable<T>> permits Leaf, Branch {}
    record Leaf<T extends Comparable<T>>(@Mark(3) T value, List<@Mark(4) String> notes) implements Tree<T> { Leaf {} }
    protected static non-sealed abstract class Branch<T extends Comparable<T>> implements @Mark(5) Tree<T> {
        transient volatile Map<String, @Mark(6) int[]> cache;
        abstract <E extends Exception> @Mark(7) T find(@Mark(8) T key, int... hints) throws E, @Mark(9) InterruptedException;
    }
    private class Inner { Inner(@Mark(10) String name) {} }
    enum Level { LOW { }, HIGH }

    static final Object IN_INITIALISER = new Object() {};
    final Object inConstructor;
    ClassMetadata() { class Local {} inConstructor = new Local(); }

    static String sorted(Object[] items) { return Arrays.stream(items).map(String::valueOf).sorted().toList().toString(); }

    static void describe(Class<?> type) {
        System.out.println(type.toGenericString() + " " + type.getModifiers() + " " + type.accessFlags());
        System.out.println("  names: " + type.getSimpleName() + ", " + type.getCanonicalName() + "; within: " + type.getDeclaringClass()
                + ", " + type.getEnclosingClass() + ", " + type.getEnclosingMethod() + ", " + type.getEnclosingConstructor());
        System.out.println("  nest: " + type.getNestHost() + " of " + type.getNestMembers().length + "; members: "
                + sorted(type.getDeclaredClasses()) + "; permits: " + Arrays.toString(type.getPermittedSubclasses())
                + "; supertypes: " + Arrays.toString(type.getAnnotatedInterfaces()));
        if (type == ClassMetadata.class) return;
        for (Field field : type.getDeclaredFields()) System.out.println("  " + field.toGenericString() + " " + field.getAnnotatedType());
        var executables = new ArrayList<Executable>(List.of(type.getDeclaredMethods()));
        executables.addAll(List.of(type.getDeclaredConstructors()));
        executables.sort(Comparator.comparing(Executable::toString));
        for (Executable e : executables) {
            System.out.println("  " + e.toGenericString() + " " + e.accessFlags() + Arrays.toString(e.getParameters())
                    + Arrays.stream(e.getParameters()).map(Parameter::accessFlags).toList() + Arrays.deepToString(e.getParameterAnnotations())
                    + e.getAnnotatedReturnType() + Arrays.toString(e.getAnnotatedExceptionTypes()));
        }
        for (RecordComponent c : type.isRecord() ? type.getRecordComponents() : new RecordComponent[0]) {
            System.out.println("  " + c + " " + c.getGenericSignature() + " " + c.getAnnotatedType() + " " + c.getAccessor()
                    + Arrays.toString(c.getAnnotations()));
        }
    }

    public static void main(String[] args) throws Exception {
        for (Class<?> type : List.of(ClassMetadata.class, Mark.class, Tree.class, Leaf.class, Branch.class, Inner.class, Level.LOW.getClass(),
                IN_INITIALISER.getClass(), new ClassMetadata().inConstructor.getClass(), new Object() {}.getClass(), Inner[][].class,
                int[].class, int.class, void.class)) {
            describe(type);
        }
        int captured = args.length;
        for (IntSupplier lambda : List.<IntSupplier>of(() -> 1, () -> captured)) {
            Class<?> type = lambda.getClass();
            System.out.println(List.of(type.isHidden(), type.isSynthetic(), type.isAnonymousClass(), type.getModifiers(), type.getNestHost(),
                    Arrays.stream(type.getDeclaredMethods()).map(Method::getName).toList(), type.getDeclaredConstructors().length,
                    Arrays.stream(type.getDeclaredFields()).map(field -> field.getName() + " " + field.accessFlags()).toList(),
                    IntSupplier.class.getMethod("getAsInt").invoke(lambda)));
        }
    }
}
