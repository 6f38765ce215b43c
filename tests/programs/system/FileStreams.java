// Checks java.io at its edges: failed opens, bounds, closed streams, long transfers, and File's operations.
// The emulator takes `/` for the folder of its C library.
// emulator-changes: create the root:
// stdin: ab
import java.io.*;
import java.nio.file.*;
import java.util.*;

public class FileStreams {
    interface Action { Object run() throws Exception; }

    static void show(String label, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replace(folder.toString(), "<folder>"));
    }

    static Path folder;

    public static void main(String[] args) throws Exception {
        folder = Files.createTempDirectory("jaot").toRealPath();
        try {
            run();
        } finally {
            try (var files = Files.walk(folder)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) Files.delete(file);
            }
        }
    }

    static File file(String name) { return new File(folder.toFile(), name); }

    static void run() throws Exception {
        streams();
        randomAccess();
        files();
        show("standard input", () -> System.in.read() + " " + System.in.available() + " " + System.in.skip(1));
        show("console", System::console);
    }

    static void streams() throws Exception {
        show("absent", () -> new FileInputStream(file("absent")));
        show("read a folder", () -> new FileInputStream(folder.toFile()));
        show("write a folder", () -> new FileOutputStream(folder.toFile()));
        show("long name", () -> file("n".repeat(256)).createNewFile());
        show("empty name", () -> new FileInputStream(""));

        byte[] data = new byte[700_001];
        new Random(1).nextBytes(data);
        FileOutputStream out = new FileOutputStream(file("data"));
        out.write(data, 1, data.length - 1);
        out.getFD().sync();
        show("write out of bounds", () -> { out.write(data, data.length, 1); return null; });
        show("write null", () -> { out.write(null, 0, 0); return null; });
        out.close();
        show("write closed", () -> { out.write(1); return null; });
        show("write nothing closed", () -> { out.write(data, 0, 0); return out.getFD().valid(); });
        show("sync closed", () -> { out.getFD().sync(); return null; });
        try (var more = new FileOutputStream(file("data"), true)) {
            more.write(0x1ff);
            show("appending position", more.getChannel()::position);
        }
        show("below a file", () -> new FileInputStream(file("data/x")));

        FileInputStream in = new FileInputStream(file("data"));
        byte[] copy = new byte[data.length + 10];
        show("one read", () -> in.read(copy, 1, data.length - 1) + " " + Arrays.equals(data, 1, data.length, copy, 1, data.length));
        show("the end", () -> in.available() + " " + in.read() + " " + in.read() + " " + in.read(copy) + " " + in.read(copy, 0, 0));
        show("skip past the end", () -> in.skip(5) + " " + in.available());
        show("skip back", () -> in.skip(-7) + " " + in.available());
        show("skip before the start", () -> in.skip(-1_000_000));
        show("negative length", () -> in.read(copy, 0, -1));
        show("overflowing range", () -> in.read(copy, 1, Integer.MAX_VALUE));
        show("write to a reader", () -> { new FileOutputStream(in.getFD()).write(1); return null; });
        in.close();
        show("read closed", in::read);
        show("available closed", in::available);
    }

    static void randomAccess() throws Exception {
        show("random absent", () -> new RandomAccessFile(file("absent"), "r"));
        try (var random = new RandomAccessFile(file("random"), "rwd")) {
            random.seek(10);
            random.writeInt(7);
            show("sparse", () -> random.length() + " " + random.getFilePointer());
            random.setLength(4);
            show("shortened", () -> random.length() + " " + random.getFilePointer());
            random.setLength(9);
            show("lengthened", () -> random.length() + " " + random.getFilePointer() + " " + random.readInt());
            show("negative file length", () -> { random.setLength(-1); return null; });
            show("short read", random::readLong);
        }
        try (var random = new RandomAccessFile(file("random"), "r")) {
            show("read-only write", () -> { random.write(1); return null; });
            show("read-only length", () -> { random.setLength(0); return null; });
        }
    }

    static void files() throws Exception {
        File made = file("made");
        show("create", () -> made.createNewFile() + " " + made.createNewFile());
        show("create the root", new File("/")::createNewFile);
        show("create nowhere", file("absent/x")::createNewFile);
        show("mkdir", () -> file("a/b").mkdir() + " " + file("a/b").mkdirs() + " " + file("a").delete());
        show("kinds", () -> made.isFile() + " " + made.isDirectory() + " " + file("a").isDirectory() + " " + file("absent").exists());
        show("absent facts", () -> file("absent").length() + " " + file("absent").lastModified() + " " + file("absent").getTotalSpace());
        show("list", () -> new TreeSet<>(List.of(folder.toFile().list())) + " " + made.list());
        show("time", () -> made.setLastModified(1_234_567_890_123L) + " " + made.lastModified());
        made.setReadable(true, false);
        made.setWritable(false, false);
        made.setExecutable(true, true);
        show("permissions", () -> new TreeSet<>(Files.getPosixFilePermissions(made.toPath())) + " " + made.canExecute());
        show("rename", () -> made.renameTo(file("a/moved")) + " " + made.renameTo(file("again")));
        show("space", () -> folder.toFile().getTotalSpace() >= folder.toFile().getUsableSpace());

        Files.createSymbolicLink(folder.resolve("link"), Path.of("a/b"));
        Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));
        for (String name : List.of("link/../moved", "link/absent/../x/.", "absent/../link", "data/x/..", "loop", "loop/x")) {
            show("canonical " + name, file(name)::getCanonicalPath);
        }
        show("canonical long name", () -> file("n".repeat(300)).getCanonicalPath().endsWith("n"));
        show("canonical above the root", new File("/../absent-name/../..")::getCanonicalPath);
    }
}
