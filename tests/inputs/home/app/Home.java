import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;

/** Uses java.home as tools do. The argument is a folder with other.jar, and a place for files. */
public class Home {
    static final Path HOME = Path.of(System.getProperty("java.home"));
    static File folder;

    static void start(String tool, String... arguments) throws Exception {
        var command = new ArrayList<>(List.of(HOME.resolve("bin").resolve(tool).toString()));
        command.addAll(List.of(arguments));
        Process child = new ProcessBuilder(command).directory(folder).redirectErrorStream(true).start();
        child.inputReader().lines().forEach(System.out::println);
        System.out.println("status " + child.waitFor());
    }

    static void compile(String release) throws Exception {
        Path source = Files.writeString(folder.toPath().resolve("Unit.java"), "class Unit { Object first = java.util.List.of(1).getFirst(); }");
        var messages = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, messages, messages, "--release", release, source.toString());
        System.out.println("release " + release + ": status " + status);
    }

    public static void main(String[] args) throws Exception {
        folder = new File(args[0]);
        String own = System.getProperty("java.class.path");
        System.out.println(List.of(args).subList(1, args.length) + " " + Files.isExecutable(HOME.resolve("bin/java")));
        start("java", "-Xmx64m", "-Dname=first", "-cp", own, "Worker", "-cp", "@salt");
        start("java", "-classpath", "*:" + own, "Worker");
        Files.writeString(folder.toPath().resolve("arguments"), "-Dname='from a file'\n--class-path '" + own + "' Worker one");
        start("java", "@arguments", "two");
        start("java", "-jar", "other.jar", "again");
        start("java", "-cp", "other.jar", "Worker");
        start("java", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", own, "Absent");
        Files.writeString(folder.toPath().resolve("Single.java"), "void main() { IO.println(\"from source\"); }");
        start("java", "Single.java");
        start("javac", "-J-Xmx128m", "--release", "7", "Single.java");

        compile("21");
        compile("17");
        try (var image = FileSystems.newFileSystem(URI.create("jrt:/"), Map.of("java.home", HOME.toString()))) {
            System.out.println("List has " + Files.size(image.getPath("/modules/java.base/java/util/List.class")) + " bytes");
        }
        System.out.println(Files.readAllLines(HOME.resolve("release")).stream().filter(it -> it.startsWith("JAVA_VERSION=")).toList());
    }
}
