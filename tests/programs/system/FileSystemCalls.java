// Checks java.nio.file and file channels at their edges, and that the files of java.home can be found and read.
import static java.nio.file.StandardOpenOption.*;

import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.time.Instant;
import java.util.*;

public class FileSystemCalls {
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

    static Path at(String name) { return folder.resolve(name); }

    static void run() throws Exception {
        Files.writeString(at("text"), "0123456789");
        Files.createDirectories(at("full/inner"));
        failures();
        attributes();
        channels();
        watching();
        javaHome();
    }

    static void failures() throws Exception {
        show("absent", () -> Files.size(at("absent")));
        show("exists", () -> Files.createFile(at("text")));
        show("not empty", () -> Files.deleteIfExists(at("full")));
        show("not a folder", () -> Files.newDirectoryStream(at("text")));
        show("not a link", () -> Files.readSymbolicLink(at("text")));
        show("read a folder", () -> Files.readAllBytes(at("full")));
        show("move into itself", () -> Files.move(at("full"), at("full/inner/x")));
        Files.createSymbolicLink(at("loop"), Path.of("loop"));
        show("loop", at("loop")::toRealPath);
        var users = FileSystems.getDefault().getUserPrincipalLookupService();
        show("unknown user", () -> users.lookupPrincipalByName("no such user"));
        show("unknown group", () -> users.lookupPrincipalByGroupName("no such group"));
        show("root", () -> users.lookupPrincipalByName("root") + " " + users.lookupPrincipalByGroupName("root"));
    }

    static void attributes() throws Exception {
        Files.createLink(at("hard"), at("text"));
        show("hard link", () -> Files.getAttribute(at("text"), "unix:nlink") + " " + Files.isSameFile(at("hard"), at("text")));
        Files.setLastModifiedTime(at("text"), FileTime.from(Instant.parse("2001-02-03T04:05:06.123456789Z")));
        Files.setPosixFilePermissions(at("text"), PosixFilePermissions.fromString("rw-r---w-"));
        Files.setOwner(at("text"), Files.getOwner(folder));
        Files.copy(at("text"), at("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        PosixFileAttributes copy = Files.readAttributes(at("copy"), PosixFileAttributes.class);
        show("copy", () -> copy.lastModifiedTime() + " " + PosixFilePermissions.toString(copy.permissions()) + " " + copy.size());
        show("before 1970", () -> Files.getLastModifiedTime(Files.setLastModifiedTime(at("copy"), FileTime.fromMillis(-1500))));
        var link = Files.getFileAttributeView(at("loop"), BasicFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
        link.setTimes(FileTime.fromMillis(5000), null, null);
        show("link", () -> link.readAttributes().lastModifiedTime() + " " + link.readAttributes().isSymbolicLink());
        FileStore store = Files.getFileStore(folder);
        show("store", () -> !store.type().isEmpty() && store.getBlockSize() > 0 && store.getTotalSpace() >= store.getUsableSpace());
        try (var secure = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder)) {
            secure.move(Path.of("copy"), secure, Path.of("moved"));
            show("relative", () -> secure.getFileAttributeView(Path.of("moved"), BasicFileAttributeView.class).readAttributes().size());
            secure.deleteFile(Path.of("moved"));
            show("relative absent", () -> secure.newByteChannel(Path.of("moved"), Set.of(READ)));
        }
    }

    static void channels() throws Exception {
        try (var text = FileChannel.open(at("text"), READ, WRITE); var other = FileChannel.open(at("other"), CREATE, READ, WRITE)) {
            ByteBuffer[] parts = {ByteBuffer.allocate(3), ByteBuffer.allocateDirect(0), ByteBuffer.allocateDirect(20)};
            show("scatter", () -> text.read(parts) + " " + text.read(parts) + " " + text.read(ByteBuffer.allocate(1), 99));
            for (ByteBuffer part : parts) part.flip();
            show("gather", () -> other.write(parts) + " " + other.write(ByteBuffer.wrap(new byte[] {'x'}), 2));
            show("transfer to", () -> text.transferTo(7, 99, other) + " " + other.position());
            show("transfer from", () -> other.transferFrom(text.position(1), 13, 2) + " " + text.position());
            try (var appending = FileChannel.open(at("other"), APPEND)) {
                show("transfer to the end", () -> text.transferTo(0, 2, appending));
            }
            MappedByteBuffer shared = other.map(FileChannel.MapMode.READ_WRITE, 1, 4);
            shared.put((byte) 's');
            shared.force();
            other.map(FileChannel.MapMode.PRIVATE, 0, 4).put((byte) 'p');
            show("mapped", () -> shared.load().isLoaded() + " " + Files.readString(at("other")));
            other.truncate(3).force(false);
            show("truncated", () -> other.size() + " " + other.position());
            try (FileLock lock = text.lock()) {
                show("locked twice", text::tryLock);
            }
            show("locked again", () -> text.tryLock(2, 3, true).isShared());
        }
    }

    static void watching() throws Exception {
        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            show("watch a file", () -> at("text").register(watcher, StandardWatchEventKinds.ENTRY_CREATE));
            WatchKey key = at("full").register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.createFile(at("full/new"));
            show("watched", () -> watcher.take().pollEvents().stream().map(it -> it.kind() + " " + it.context()).toList());
            key.cancel();
            show("cancelled", key::isValid);
        }
    }

    static void javaHome() throws Exception {
        Path home = Path.of(System.getProperty("java.home")), policy = home.resolve("conf/security/policy/unlimited");
        show("home", () -> Files.isDirectory(home) + " " + home.toFile().isDirectory() + " " + Files.exists(home.resolve("absent")));
        show("home list", () -> new TreeSet<>(List.of(policy.toFile().list())));
        try (var files = Files.walk(policy)) {
            show("home walk", () -> files.filter(Files::isRegularFile).map(policy::relativize).sorted().toList());
        }
        Path zones = home.resolve("conf/../lib/./tzdb.dat");
        show("home real path", () -> zones.toRealPath().endsWith("lib/tzdb.dat") + " " + zones.toFile().getCanonicalFile().getName());
        show("home copy", () -> Files.size(Files.copy(zones, at("zones"))) == zones.toFile().length());
        show("home read", () -> new String(Files.readAllBytes(zones), 3, 4) + " " + Files.isReadable(zones));
        show("home read a folder", () -> Files.readAllBytes(policy));
    }
}
