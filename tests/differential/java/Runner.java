import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Runs many generated programs in one process, each with its own copy of {@link Shapes}. The arguments are the folder
 * of that class, and the programs' folders. The property {@code rounds} has each run more than once.
 */
public class Runner extends ClassLoader {
    private final Path shapes, program;

    private Runner(Path shapes, Path program) {
        super(null);
        this.shapes = shapes;
        this.program = program;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int i = 1; i < args.length; i++) {
            var main = new Runner(Path.of(args[0]), Path.of(args[i])).loadClass("Generated").getDeclaredMethod("main");
            main.setAccessible(true);
            for (int round = Integer.getInteger("rounds", 1); round > 0; round--) main.invoke(null);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = Files.readAllBytes((name.startsWith("Generated") ? program : shapes).resolve(name + ".class"));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
