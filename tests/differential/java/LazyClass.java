import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Random;

/** A class with a static {@code value}, several ways to read it, and an initialiser that may be visible or may fail. */
class LazyClass {
    private static final MethodTypeDesc READ = MethodTypeDesc.of(CD_int);

    static ClassDesc named(int number) {
        return ClassDesc.of("GeneratedLazy" + number);
    }

    static byte[] generate(Random random, int number) {
        ClassDesc self = named(number), parent = number > 0 && random.nextInt(3) == 0 ? named(random.nextInt(number)) : CD_Object;
        // Generating a method's body may be repeated, so its choices are made first.
        int sort = random.nextInt(6), constant = Expressions.someInt(random);
        ClassDesc other = named(random.nextInt(number + 1));
        return ClassFile.of().build(self, builder -> builder
                .withSuperclass(parent)
                .withField("value", CD_int, ClassFile.ACC_STATIC)
                .withMethodBody(INIT_NAME, MTD_void, 0, code -> code.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_())
                .withMethodBody("ofClass", READ, ClassFile.ACC_STATIC, code -> code.getstatic(self, "value", CD_int).ireturn())
                .withMethodBody("ofInstance", READ, 0, code -> code.getstatic(self, "value", CD_int).ireturn())
                .withMethodBody("nothing", MTD_void, ClassFile.ACC_STATIC, CodeBuilder::return_)
                .withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, code -> {
                    code.loadConstant(constant);
                    switch (sort) {
                        case 0 -> { }
                        case 1 -> code.invokestatic(ClassDesc.of("java.lang.Math"), "abs", MethodTypeDesc.of(CD_int, CD_int));
                        case 2 -> code.getstatic(other, "value", CD_int).iadd();
                        case 3 -> code.getstatic(Expressions.BASE, "total", CD_long).l2i().iconst_1().iand().idiv();
                        default -> code.getstatic(Expressions.BASE, "counter", CD_int).iadd().dup().putstatic(Expressions.BASE, "counter", CD_int);
                    }
                    code.putstatic(self, "value", CD_int).return_();
                }));
    }

    /** Pushes an int, by some instruction that initialises the class. */
    static void use(CodeBuilder code, Random random, int number) {
        ClassDesc type = named(number);
        switch (random.nextInt(5)) {
            case 0 -> code.getstatic(type, "value", CD_int);
            case 1 -> code.invokestatic(type, "ofClass", READ);
            case 2 -> code.new_(type).dup().invokespecial(type, INIT_NAME, MTD_void).invokevirtual(type, "ofInstance", READ);
            case 3 -> code.invokestatic(type, "nothing", MTD_void).getstatic(Expressions.BASE, "counter", CD_int);
            default -> code.iconst_2().dup().putstatic(type, "value", CD_int);
        }
    }
}
