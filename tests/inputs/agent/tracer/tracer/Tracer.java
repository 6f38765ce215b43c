package tracer;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;

/** Tells of each class of the unnamed package, and has the one that its option names count its calls and say 7 for 3. */
public class Tracer implements ClassFileTransformer {
    private final String target;

    Tracer(String target) {
        this.target = target;
    }

    public static void premain(String option, Instrumentation tools) {
        System.out.println("option " + option + ", tally in " + tracer.boot.Tally.class.getClassLoader());
        tools.addTransformer(new Tracer(option), tools.isRetransformClassesSupported());
        System.getProperties().put("tools", tools);
        System.out.println("main is loaded: " + Arrays.stream(tools.getAllLoadedClasses()).anyMatch(it -> it.getName().equals("Watched")));
    }

    public static void agentmain(String option, Instrumentation tools) {
        System.out.println("launcher's option '" + option + "'");
        premain("Factor", tools);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (name.contains("/")) {
            return null;
        }
        System.out.println("loading " + name + " by " + loader.getName() + ", with a source: " + (domain.getCodeSource() != null));
        CodeTransform change = new CodeTransform() {
            public void atStart(CodeBuilder code) {
                code.invokestatic(ClassDesc.of("tracer.boot.Tally"), "count", ConstantDescs.MTD_void);
            }

            public void accept(CodeBuilder code, CodeElement element) {
                if (element instanceof ConstantInstruction constant && constant.constantValue().equals(3)) {
                    code.loadConstant(7);
                } else {
                    code.with(element);
                }
            }
        };
        ClassFile files = ClassFile.of();
        return name.equals(target) ? files.transformClass(files.parse(bytes), ClassTransform.transformingMethodBodies(change)) : null;
    }
}
