import static java.lang.constant.ConstantDescs.*;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * Writes the class {@code Generated}, of random methods and a {@code main} that prints what each does for a few inputs.
 * The later methods run on a virtual thread. Each has a {@link LazyClass} of its own. The arguments are the number of
 * methods, and a folder to write to for each program, whose name is the seed.
 */
public class Generator {
    static final ClassDesc GENERATED = ClassDesc.of("Generated");
    /** An input, a second input, and fuel: how many more jumps the method may make. */
    static final MethodTypeDesc SIGNATURE = MethodTypeDesc.of(CD_long, CD_int, CD_long, CD_int);

    private static final int INPUTS = 4;
    private static final int FUEL = 60;

    public static void main(String[] args) throws IOException {
        for (int i = 1; i < args.length; i++) {
            Path folder = Files.createDirectories(Path.of(args[i]));
            var random = new Random(Long.parseLong(folder.getFileName().toString()));
            int count = Integer.parseInt(args[0]);
            Files.write(folder.resolve("Generated.class"), generate(random, count));
            for (int number = 0; number < count; number++) {
                Files.write(folder.resolve(LazyClass.named(number).displayName() + ".class"), LazyClass.generate(random, number));
            }
        }
    }

    private static byte[] generate(Random random, int count) {
        return ClassFile.of().build(GENERATED, builder -> {
            for (int i = 0; i < count; i++) {
                int number = i;
                builder.withMethodBody("m" + i, SIGNATURE, ClassFile.ACC_STATIC, code -> new Statements(code, random, number).body());
                builder.withMethodBody("try" + i, MTD_void, ClassFile.ACC_STATIC, code -> tryOut(code, random, number));
            }
            ClassDesc runnable = ClassDesc.of("java.lang.Runnable");
            builder.withInterfaceSymbols(runnable);
            builder.withMethodBody(INIT_NAME, MTD_void, 0, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
            builder.withMethodBody("run", MTD_void, ClassFile.ACC_PUBLIC, code -> {
                for (int i = count / 2; i < count; i++) code.invokestatic(GENERATED, "try" + i, MTD_void);
                code.return_();
            });
            builder.withMethodBody("main", MTD_void, ClassFile.ACC_STATIC, code -> {
                for (int i = 0; i < count / 2; i++) code.invokestatic(GENERATED, "try" + i, MTD_void);
                code.new_(GENERATED).dup().invokespecial(GENERATED, INIT_NAME, MTD_void);
                code.invokestatic(Expressions.SHAPES, "runVirtually", MethodTypeDesc.of(CD_void, runnable)).return_();
            });
        });
    }

    /** Prints one line: the method's name, and its result for each input. */
    private static void tryOut(CodeBuilder code, Random random, int number) {
        ClassDesc stream = ClassDesc.of("java.io.PrintStream");
        var print = MethodTypeDesc.of(CD_void, CD_String);
        code.iconst_1().putstatic(Expressions.SHAPES, "collectionsLeft", CD_int);
        code.getstatic(ClassDesc.of("java.lang.System"), "out", stream);
        code.dup().loadConstant("m" + number).invokevirtual(stream, "print", print);
        for (int i = 0; i < INPUTS; i++) {
            code.dup().loadConstant(" ").invokevirtual(stream, "print", print);
            code.dup().loadConstant(Expressions.someInt(random)).loadConstant(Expressions.someLong(random)).loadConstant(FUEL);
            code.invokestatic(GENERATED, "m" + number, SIGNATURE);
            code.invokevirtual(stream, "print", MethodTypeDesc.of(CD_void, CD_long));
        }
        code.invokevirtual(stream, "println", MTD_void).return_();
    }
}
