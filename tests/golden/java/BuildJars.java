import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.spi.ToolProvider;

/**
 * Makes a runnable jar of each test program. The arguments are pairs: a program's source, and the jar to write.
 *
 * <p>Beside {@code Name.java} there may be a folder {@code Name}. Its {@code .jasm} files are assembled first, so that
 * Java code can call them, and its {@code .java} files are compiled with the program. Each {@code name.c} becomes
 * the resource {@code libname.so}, by the compiler that the property {@code cc} names.
 */
public class BuildJars {
    public static void main(String[] args) throws IOException {
        for (int i = 0; i < args.length; i += 2) build(Path.of(args[i]), Path.of(args[i + 1]));
    }

    private static void build(Path source, Path jar) throws IOException {
        String name = source.getFileName().toString().replace(".java", "");
        Path scratch = Files.createTempDirectory(jar.getParent(), name);
        try {
            Path classes = Files.createDirectory(scratch.resolve("classes"));
            List<String> javac = new ArrayList<>(List.of("-proc:none", "-cp", classes.toString(), "-d", classes.toString()));
            javac.addAll(List.of("--enable-preview", "--source", "25", source.toString()));
            for (Path companion : tree(source.resolveSibling(name))) {
                if (companion.toString().endsWith(".jasm")) Assembler.assemble(companion, classes);
                if (companion.toString().endsWith(".c")) compileLibrary(companion, classes);
                if (companion.toString().endsWith(".java")) javac.add(companion.toString());
            }
            run("javac", javac);

            Path packed = scratch.resolve("packed.jar");
            run("jar", List.of("cfe", packed.toString(), name, "-C", classes.toString(), "."));
            Files.move(packed, jar, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            for (Path path : tree(scratch).reversed()) Files.delete(path);
        }
    }

    private static void compileLibrary(Path source, Path classes) throws IOException {
        Path headers = Path.of(System.getProperty("java.home"), "include");
        Path library = classes.resolve("lib" + source.getFileName().toString().replace(".c", ".so"));
        var cc = new ProcessBuilder(System.getProperty("cc"), "-shared", "-fPIC", "-O1", "-Wall", "-Werror", "-pthread",
                "-I" + headers, "-I" + headers.resolve("linux"), "-o", library.toString(), source.toString());
        if (cc.inheritIO().start().onExit().join().exitValue() != 0) throw new IllegalStateException("cc failed: " + source);
    }

    /** A folder and everything below it, parents first; nothing if there is no such folder. */
    private static List<Path> tree(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) return List.of();
        try (var paths = Files.walk(folder)) {
            return paths.sorted(Comparator.naturalOrder()).toList();
        }
    }

    private static void run(String tool, List<String> arguments) {
        if (ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException(tool + " failed: " + arguments);
        }
    }
}
