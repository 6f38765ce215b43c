import static java.lang.classfile.TypeKind.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Emits a random method: blocks that jump to each other at will, so that loops are often irreducible, with values left
 * on the stack from block to block. Every block uses up fuel. The result is a hash of all that the method can see.
 */
class Statements extends Expressions {
    private static final int INPUT = 0, WIDE_INPUT = 1, FUEL = 3;
    private static final MethodTypeDesc MIX = MethodTypeDesc.of(CD_long, CD_long, CD_long);
    private static final ClassDesc THREAD = ClassDesc.of("java.lang.Thread"), WEAK = ClassDesc.of("java.lang.ref.WeakReference");
    private static final MethodTypeDesc TAKES_OBJECT = MethodTypeDesc.of(CD_void, CD_Object);
    private static final MethodTypeDesc ASKS_OF_OBJECT = MethodTypeDesc.of(CD_boolean, CD_Object);
    private static final List<ClassDesc> CAUGHT = Stream.of("Arithmetic", "NullPointer", "ClassCast", "ArrayIndexOutOfBounds")
            .map(name -> ClassDesc.of("java.lang." + name + "Exception"))
            .toList();

    /** The method may call those with lower numbers. */
    private final int number;
    private final List<TypeKind> carried;
    private final List<Label> blocks;
    private final Label exit = code.newLabel();

    Statements(CodeBuilder code, Random random, int number) {
        super(code, random);
        this.number = number;
        carried = Stream.generate(() -> pick(NUMBERS)).limit(random.nextInt(3)).toList();
        blocks = Stream.generate(code::newLabel).limit(1 + random.nextInt(6)).toList();
    }

    void body() {
        declareLocals();
        carried.forEach(this::constant);
        for (Label block : blocks) {
            code.labelBinding(block).iinc(FUEL, -1).iload(FUEL).iflt(exit);
            statements(2);
            if (!carried.isEmpty()) mixIntoCarried();
            jump();
        }
        code.labelBinding(exit);
        carried.reversed().forEach(kind -> code.storeLocal(kind, variable(kind)));
        returnHash();
        for (int i = random.nextInt(3); i > 0; i--) {
            int first = random.nextInt(blocks.size()), end = random.nextInt(first, blocks.size()) + 1;
            handler(blocks.get(first), end < blocks.size() ? blocks.get(end) : exit, pick(CAUGHT));
        }
        handler(blocks.getFirst(), exit, ClassDesc.of("java.lang.RuntimeException"));
        handler(blocks.getFirst(), exit, ClassDesc.of("java.lang.LinkageError"));
    }

    private void declareLocals() {
        for (TypeKind kind : NUMBERS) {
            variables.put(kind, new ArrayList<>());
            for (int i = random.nextInt(1, 4); i > 0; i--) {
                if (oneIn(3)) constant(kind);
                else if (oneIn(2)) code.iload(INPUT).conversion(INT, kind);
                else code.lload(WIDE_INPUT).conversion(LONG, kind);
                variables.get(kind).add(store(kind));
            }
        }
        variables.put(REFERENCE, List.of(newObject(), newObject()));
        int length = random.nextInt(8, 70);
        for (TypeKind kind : ELEMENTS) {
            code.loadConstant(length).iload(INPUT).loadConstant(oneIn(2) ? 0 : 3).iand().iadd().newarray(kind);
            arrays.put(kind, store(REFERENCE));
        }
    }

    private int newObject() {
        allocation(0);
        return store(REFERENCE);
    }

    private int store(TypeKind kind) {
        int slot = code.allocateLocal(kind);
        code.storeLocal(kind, slot);
        return slot;
    }

    private void statements(int depth) {
        for (int i = random.nextInt(1, 4); i > 0; i--) statement(depth);
    }

    private void statement(int depth) {
        switch (random.nextInt(depth > 0 ? 18 : 9)) {
            case 0, 1, 2 -> {
                TypeKind kind = oneIn(5) ? REFERENCE : pick(NUMBERS);
                value(kind, 3);
                code.storeLocal(kind, variable(kind));
            }
            case 3, 4, 5 -> {
                TypeKind kind = pick(ELEMENTS);
                element(kind, 1);
                value(kind.asLoadable(), 2);
                code.arrayStore(kind);
            }
            case 6 -> {
                TypeKind kind = pick(List.of(INT, LONG, DOUBLE, BYTE, REFERENCE));
                value(REFERENCE, 1);
                value(kind.asLoadable(), 2);
                code.putfield(BASE, FIELDS.getOrDefault(kind, "next"), kind == REFERENCE ? BASE : kind.upperBound());
            }
            case 7 -> code.iinc(variable(INT), random.nextInt(-300, 300));
            case 8 -> {
                code.getstatic(BASE, "total", CD_long);
                value(LONG, 2);
                code.lxor().putstatic(BASE, "total", CD_long);
            }
            case 9 -> {
                Label skip = code.newLabel();
                branch(skip, 1);
                statements(depth - 1);
                code.labelBinding(skip);
            }
            case 10 -> call();
            case 11, 12 -> locked(depth - 1);
            case 13 -> {
                LazyClass.use(code, random, oneIn(4) ? random.nextInt(number + 1) : number);
                code.istore(variable(INT));
            }
            case 14 -> weaklyHeld();
            case 15 -> code.invokestatic(THREAD, "yield", MTD_void);
            default -> countedLoop(depth - 1);
        }
    }

    /** A callee gets little fuel, and none from within a loop, which bounds the whole run. */
    private void call() {
        if (number == 0 || index != null) return;
        value(INT, 1);
        value(LONG, 1);
        code.iload(FUEL).loadConstant(4).ishr();
        code.invokestatic(Generator.GENERATED, "m" + random.nextInt(number), Generator.SIGNATURE).lstore(variable(LONG));
    }

    /** A synchronized block, as javac writes it. Some have to wait for another thread, which suspends a virtual one. */
    private void locked(int depth) {
        Label start = code.newLabel(), end = code.newLabel(), after = code.newLabel();
        value(REFERENCE, 1);
        int lock = store(REFERENCE);
        if (index == null && oneIn(2)) code.aload(lock).invokestatic(SHAPES, "contend", TAKES_OBJECT);
        code.aload(lock).monitorenter().labelBinding(start);
        statements(depth);
        if (oneIn(4)) code.aload(variable(REFERENCE)).invokestatic(THREAD, "holdsLock", ASKS_OF_OBJECT).istore(variable(INT));
        code.aload(lock).monitorexit().labelBinding(end).goto_(after);
        code.exceptionCatchAll(start, end, code.newBoundLabel());
        code.aload(lock).monitorexit().athrow().labelBinding(after);
    }

    /** Notes whether a collection clears a reference, which depends on whether its referent is used afterwards. */
    private void weaklyHeld() {
        Label skip = code.newLabel();
        boolean isKept = oneIn(2);
        int kept = variable(REFERENCE);
        code.invokestatic(SHAPES, "mayCollect", MethodTypeDesc.of(CD_boolean)).ifeq(skip).new_(WEAK).dup();
        if (isKept) code.aload(kept);
        else code.new_(CD_Object).dup().invokespecial(CD_Object, INIT_NAME, MTD_void);
        code.invokespecial(WEAK, INIT_NAME, TAKES_OBJECT).invokestatic(ClassDesc.of("java.lang.System"), "gc", MTD_void);
        code.aconst_null().invokevirtual(WEAK, "refersTo", ASKS_OF_OBJECT).i2l().getstatic(BASE, "total", CD_long).ladd();
        code.putstatic(BASE, "total", CD_long);
        if (isKept) code.aload(kept).invokestatic(ClassDesc.of("java.lang.ref.Reference"), "reachabilityFence", TAKES_OBJECT);
        code.labelBinding(skip);
    }

    /** The kind of loop that is vectorised and loses its bounds checks. Some run a little too far. */
    private void countedLoop(int depth) {
        Integer outer = index;
        Label test = code.newLabel(), end = code.newLabel();
        boolean isUpward = !oneIn(4);
        Runnable limit = () -> code.aload(arrays.get(pick(ELEMENTS))).arraylength().loadConstant(oneIn(6) ? 1 : -1).iadd();
        if (isUpward) code.loadConstant(random.nextInt(3));
        else limit.run();
        index = store(INT);
        code.labelBinding(test).iload(index);
        if (isUpward) limit.run();
        else code.loadConstant(oneIn(6) ? -1 : 0);
        if (isUpward) code.if_icmpgt(end);
        else code.if_icmplt(end);
        statements(oneIn(3) ? depth : 0);
        code.iinc(index, (isUpward ? 1 : -1) * (oneIn(4) ? 3 : 1)).goto_(test).labelBinding(end);
        index = outer;
    }

    private void mixIntoCarried() {
        TypeKind kind = carried.getLast();
        value(kind, 1);
        // a b -> b a b, which then folds into one value.
        switch (kind) {
            case INT -> code.dup_x1().isub().ixor();
            case LONG -> code.dup2_x2().lsub().lxor();
            case FLOAT -> code.swap().fsub();
            default -> code.dup2_x2().dmul().dadd();
        }
    }

    private void jump() {
        if (oneIn(4)) {
            value(INT, 1);
            int step = oneIn(2) ? 1 : 17;
            var cases = IntStream.range(-1, 3).mapToObj(key -> SwitchCase.of(key * step, pick(blocks))).toList();
            Label next = code.newLabel();
            if (step == 1) code.iconst_3().irem().tableswitch(next, cases);
            else code.lookupswitch(next, cases);
            code.labelBinding(next);
        } else if (!oneIn(4)) {
            branch(pick(blocks), 1);
        }
    }

    /** Notes which exception it was, and goes on somewhere else. */
    private void handler(Label start, Label end, ClassDesc caught) {
        code.exceptionCatch(start, end, code.newBoundLabel(), caught);
        code.invokevirtual(CD_Object, "getClass", MethodTypeDesc.of(CD_Class));
        code.invokevirtual(CD_Class, "getName", MethodTypeDesc.of(CD_String));
        int slot = variable(INT);
        code.invokevirtual(CD_String, "length", MethodTypeDesc.of(CD_int)).iload(slot).iadd().istore(slot);
        carried.forEach(this::constant);
        code.goto_(pick(blocks));
    }

    /** Objects and arrays are left out at random, so that some do not escape. */
    private void returnHash() {
        code.getstatic(BASE, "total", CD_long);
        variables.forEach((kind, slots) -> slots.stream().filter(_ -> kind != REFERENCE || oneIn(2)).forEach(slot -> {
            code.loadLocal(kind, slot);
            switch (kind) {
                case INT, LONG -> code.conversion(kind, LONG);
                case REFERENCE -> code.invokestatic(SHAPES, "hash", MethodTypeDesc.of(CD_long, BASE));
                default -> code.conversion(kind, DOUBLE).invokestatic(CD_Double, "doubleToLongBits", MethodTypeDesc.of(CD_long, CD_double));
            }
            code.invokestatic(SHAPES, "mix", MIX);
        }));
        arrays.forEach((kind, slot) -> {
            if (oneIn(5)) return;
            var hash = MethodTypeDesc.of(CD_int, kind.upperBound().arrayType());
            code.aload(slot).invokestatic(ClassDesc.of("java.util.Arrays"), "hashCode", hash).i2l().invokestatic(SHAPES, "mix", MIX);
        });
        code.lreturn();
    }
}
