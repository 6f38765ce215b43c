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
 * The arguments are a seed, the number of methods, and the folder to write to.
 */
public class Generator {
    static final ClassDesc GENERATED = ClassDesc.of("Generated");
    /** An input, a second input, and fuel: how many more jumps the method may make. */
    static final MethodTypeDesc SIGNATURE = MethodTypeDesc.of(CD_long, CD_int, CD_long, CD_int);

    private static final int INPUTS = 4;
    private static final int FUEL = 60;

    public static void main(String[] args) throws IOException {
        var random = new Random(Long.parseLong(args[0]));
        int count = Integer.parseInt(args[1]);
        byte[] bytes = ClassFile.of().build(GENERATED, builder -> {
            for (int i = 0; i < count; i++) {
                int number = i;
                builder.withMethodBody("m" + i, SIGNATURE, ClassFile.ACC_STATIC, code -> new Statements(code, random, number).body());
                builder.withMethodBody("try" + i, MTD_void, ClassFile.ACC_STATIC, code -> tryOut(code, random, number));
            }
            builder.withMethodBody("main", MTD_void, ClassFile.ACC_STATIC, code -> {
                for (int i = 0; i < count; i++) code.invokestatic(GENERATED, "try" + i, MTD_void);
                code.return_();
            });
        });
        Files.write(Files.createDirectories(Path.of(args[2])).resolve("Generated.class"), bytes);
    }

    /** Prints one line: the method's name, and its result for each input. */
    private static void tryOut(CodeBuilder code, Random random, int number) {
        ClassDesc stream = ClassDesc.of("java.io.PrintStream");
        var print = MethodTypeDesc.of(CD_void, CD_String);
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
