import java.io.File;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Reaches the functions of the C library that have changed, moved or appeared since glibc 2.28. */
public class Imports {
    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        double two = args.length + 2;
        System.out.printf("%.12f %.12f %.12f%n", Math.exp(two), Math.log(two), Math.pow(two, 0.3));

        Thread thread = Thread.ofPlatform().name("other").start(() -> System.out.println(Thread.currentThread().getName()));
        thread.join();

        Path folder = Files.createTempDirectory(Path.of("."), "files");
        Path file = Files.writeString(folder.resolve("file"), "twelve bytes");
        Path link = Files.createSymbolicLink(folder.resolve("link"), file.getFileName());
        System.out.println(link.toFile().length());
        System.out.println(Files.readAttributes(link, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS).size());

        Process child = new ProcessBuilder("sh", "-c", "cat link; exit 7").directory(folder.toFile()).start();
        System.out.println(new String(child.getInputStream().readAllBytes()) + " " + child.waitFor());
        try {
            new ProcessBuilder("sh").directory(new File("missing")).start();
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }

        Linker linker = Linker.nativeLinker();
        var type = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
        System.out.println((int) linker.downcallHandle(linker.defaultLookup().findOrThrow("abs"), type).invokeExact(-5));
        System.out.println(InetAddress.getByName("localhost").isLoopbackAddress());
    }
}
