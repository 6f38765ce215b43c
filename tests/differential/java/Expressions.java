import static java.lang.classfile.Opcode.*;
import static java.lang.classfile.TypeKind.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Emits random expressions over a method's locals, each of which keeps one type throughout. Any of them may throw. */
class Expressions {
    static final ClassDesc SHAPES = ClassDesc.of("Shapes"), BASE = SHAPES.nested("Base");
    static final List<ClassDesc> CLASSES = List.of(BASE, SHAPES.nested("Counting"), SHAPES.nested("Dividing"), SHAPES.nested("Keeping"));
    static final List<TypeKind> NUMBERS = List.of(INT, LONG, FLOAT, DOUBLE);
    static final List<TypeKind> ELEMENTS = List.of(INT, LONG, FLOAT, DOUBLE, BYTE, CHAR, SHORT);
    static final Map<TypeKind, String> FIELDS = Map.of(INT, "number", LONG, "wide", DOUBLE, "real", BYTE, "narrow");

    private static final int[] INTS = {0, 1, -1, 2, 7, 31, 32, 33, 63, 64, 255, 65535, Integer.MIN_VALUE, Integer.MAX_VALUE};
    private static final double[] REALS = {0, -0.0, 1, -1.5, 0.1, 3e9, -1e19, 1e300, Double.MIN_VALUE, Double.NaN, 1 / 0.0};

    final CodeBuilder code;
    final Random random;
    /** The slots of each kind's variables, and of one array for each kind of element. */
    final Map<TypeKind, List<Integer>> variables = new EnumMap<>(TypeKind.class);
    final Map<TypeKind, Integer> arrays = new EnumMap<>(TypeKind.class);
    /** The slot of the innermost counted loop's index, if there is one. */
    Integer index;

    Expressions(CodeBuilder code, Random random) {
        this.code = code;
        this.random = random;
    }

    static int someInt(Random random) {
        return random.nextBoolean() ? INTS[random.nextInt(INTS.length)] : random.nextInt() >> random.nextInt(32);
    }

    static long someLong(Random random) {
        return random.nextInt(8) == 0 ? Long.MIN_VALUE : random.nextBoolean() ? someInt(random) : random.nextLong();
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    int variable(TypeKind kind) {
        return pick(variables.get(kind));
    }

    void constant(TypeKind kind) {
        double real = oneIn(3) ? REALS[random.nextInt(REALS.length)] : random.nextGaussian() * 100;
        switch (kind) {
            case INT -> code.loadConstant(someInt(random));
            case LONG -> code.loadConstant(someLong(random));
            case FLOAT -> code.loadConstant((float) real);
            default -> code.loadConstant(real);
        }
    }

    void value(TypeKind kind, int depth) {
        if (kind == REFERENCE) {
            reference(depth);
            return;
        }
        switch (depth <= 0 ? random.nextInt(3) : random.nextInt(14)) {
            case 0 -> constant(kind);
            case 1, 2 -> code.loadLocal(kind, kind == INT && index != null && oneIn(3) ? index : variable(kind));
            case 3, 4, 5, 6 -> arithmetic(kind, depth - 1);
            case 7 -> converted(kind, pick(NUMBERS), from -> value(from, depth - 1));
            case 8, 9 -> converted(kind, pick(ELEMENTS), from -> {
                element(from, depth - 1);
                code.arrayLoad(from);
            });
            case 10 -> converted(kind, pick(List.of(INT, LONG, DOUBLE, BYTE)), from -> {
                reference(depth - 1);
                code.getfield(BASE, FIELDS.get(from), from.upperBound());
            });
            case 11 -> choice(kind, depth - 1);
            case 12 -> library(kind, depth - 1);
            default -> converted(kind, INT, _ -> question(depth - 1));
        }
    }

    private void converted(TypeKind to, TypeKind from, java.util.function.Consumer<TypeKind> source) {
        source.accept(from);
        code.conversion(from.asLoadable(), to);
    }

    private void arithmetic(TypeKind kind, int depth) {
        boolean isInteger = kind == INT || kind == LONG;
        List<String> operators = isInteger
                ? List.of("ADD", "ADD", "SUB", "MUL", "DIV", "REM", "AND", "OR", "XOR", "SHL", "SHR", "USHR", "NEG")
                : List.of("ADD", "SUB", "MUL", "DIV", "REM", "NEG");
        String operator = pick(operators);
        value(kind, depth);
        if (!operator.equals("NEG")) value(operator.contains("SH") ? INT : kind, depth);
        code.with(OperatorInstruction.of(Opcode.valueOf(kind.name().charAt(0) + operator)));
        if (kind == INT && oneIn(8)) code.conversion(INT, pick(List.of(BYTE, CHAR, SHORT)));
    }

    /** The methods that compilers know by heart. */
    private void library(TypeKind kind, int depth) {
        ClassDesc type = kind.upperBound(), math = ClassDesc.of("java.lang.Math");
        boolean isInteger = kind == INT || kind == LONG;
        value(kind, depth);
        if (oneIn(2)) {
            value(kind, depth);
            String name = pick(isInteger ? List.of("min", "max", "floorMod", "addExact", "multiplyExact") : List.of("min", "max"));
            code.invokestatic(math, name, MethodTypeDesc.of(type, type, type));
        } else if (isInteger && oneIn(2)) {
            String name = pick(List.of("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "signum"));
            code.invokestatic(kind == INT ? CD_Integer : CD_Long, name, MethodTypeDesc.of(CD_int, type)).conversion(INT, kind);
        } else {
            String name = kind == DOUBLE ? pick(List.of("abs", "sqrt", "floor", "ceil", "rint")) : "abs";
            code.invokestatic(math, name, MethodTypeDesc.of(type, type));
        }
    }

    /** An int that is asked of an object or of a class. */
    private void question(int depth) {
        var unary = MethodTypeDesc.of(CD_int, CD_int);
        if (oneIn(5)) {
            code.getstatic(BASE, "counter", CD_int);
            return;
        }
        reference(depth);
        if (oneIn(3)) {
            code.instanceOf(pick(CLASSES));
            return;
        }
        value(INT, depth);
        if (oneIn(2)) code.invokevirtual(BASE, "apply", unary);
        else code.invokeinterface(SHAPES.nested("Measured"), "measure", unary);
    }

    /** Pushes an array and an index, which is within its bounds more often than not. */
    void element(TypeKind kind, int depth) {
        code.aload(arrays.get(kind));
        if (index != null && !oneIn(4)) {
            code.iload(index);
            if (oneIn(4)) code.loadConstant(random.nextInt(-2, 3)).iadd();
        } else {
            value(INT, depth);
            if (!oneIn(12)) code.loadConstant(7).iand();
        }
    }

    private void reference(int depth) {
        switch (depth <= 0 ? 0 : random.nextInt(12)) {
            case 1, 2, 3 -> allocation(depth - 1);
            case 4 -> choice(REFERENCE, depth - 1);
            case 5 -> {
                reference(depth - 1);
                if (oneIn(2)) code.getfield(BASE, "next", BASE);
                else code.checkcast(pick(CLASSES)).checkcast(BASE);
            }
            default -> code.aload(variable(REFERENCE));
        }
    }

    void allocation(int depth) {
        ClassDesc type = pick(CLASSES);
        code.new_(type).dup();
        value(INT, depth);
        // The cast spares the class file library from loading classes to merge frames.
        code.invokespecial(type, INIT_NAME, MethodTypeDesc.of(CD_void, CD_int)).checkcast(BASE);
    }

    private void choice(TypeKind kind, int depth) {
        Label otherwise = code.newLabel(), end = code.newLabel();
        branch(otherwise, depth);
        value(kind, depth);
        code.goto_(end).labelBinding(otherwise);
        value(kind, depth);
        code.labelBinding(end);
    }

    void branch(Label target, int depth) {
        TypeKind kind = pick(List.of(INT, INT, INT, LONG, FLOAT, DOUBLE, REFERENCE));
        value(kind, depth);
        value(kind, depth);
        switch (kind) {
            case INT -> code.branch(pick(List.of(IF_ICMPEQ, IF_ICMPNE, IF_ICMPLT, IF_ICMPGE, IF_ICMPGT, IF_ICMPLE)), target);
            case REFERENCE -> code.branch(pick(List.of(IF_ACMPEQ, IF_ACMPNE)), target);
            default -> {
                Opcode comparison = kind == LONG ? LCMP : pick(kind == FLOAT ? List.of(FCMPL, FCMPG) : List.of(DCMPL, DCMPG));
                code.with(OperatorInstruction.of(comparison)).branch(pick(List.of(IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE)), target);
            }
        }
    }
}
