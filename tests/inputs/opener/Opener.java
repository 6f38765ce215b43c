import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.ZipFile;

/** Reads its own jar in every way. Given a folder, it copies the jar there in every way instead. */
public class Opener {
    static void show(String way, byte[] bytes) {
        var checksum = new CRC32();
        checksum.update(bytes);
        System.out.println(way + " " + bytes.length + " " + checksum.getValue());
    }

    static void streams(Path jar) throws IOException {
        try (var first = new FileInputStream(jar.toFile()); InputStream second = Files.newInputStream(jar)) {
            for (InputStream in : new InputStream[] {first, second}) {
                System.out.println(in.available() + " " + in.read() + " " + in.skip(100) + " " + in.available());
                show("part", in.readNBytes(10));
                show("rest", in.readAllBytes());
                System.out.println(in.read() + " " + in.available());
            }
            System.out.println(first.getChannel().position());
        }
        try (var file = new RandomAccessFile(jar.toFile(), "r")) {
            file.seek(file.length() - 22);
            System.out.println(file.readInt() + " " + file.read(new byte[99]) + " " + file.getFilePointer());
            file.seek(file.length() + 5);
            System.out.println(file.read() + " " + file.getFilePointer());
            file.seek(0);
            try {
                file.write(1);
            } catch (IOException _) {
                System.out.println("not writable " + file.read());
            }
        }
    }

    static void channels(Path jar) throws Exception {
        try (var channel = FileChannel.open(jar); var _ = channel.lock(0, 1, true)) {
            ByteBuffer[] buffers = {ByteBuffer.allocate(7), ByteBuffer.allocate(9)};
            System.out.println(channel.position(3).read(buffers) + " " + channel.position() + " " + channel.size());
            show("scattered", buffers[1].array());
            var buffer = ByteBuffer.allocate(50);
            System.out.println(channel.read(buffer, channel.size() - 20) + " " + channel.read(buffer, channel.size()));
            show("positioned", buffer.array());
            for (int round = 0; round < 2; round++) {
                try (var arena = Arena.ofConfined()) {
                    var mapped = channel.map(READ_ONLY, 5001, channel.size() - 5001, arena);
                    mapped.load();
                    mapped.unload();
                    show("mapped", mapped.toArray(ValueLayout.JAVA_BYTE));
                }
            }
            var sink = new ByteArrayOutputStream();
            channel.transferTo(9, Long.MAX_VALUE, Channels.newChannel(sink));
            show("to a stream", sink.toByteArray());
            var pipe = Pipe.open();
            System.out.println(channel.transferTo(9, 1000, pipe.sink()));
            pipe.sink().close();
            show("to a pipe", Channels.newInputStream(pipe.source()).readAllBytes());
        }
        try (var channel = AsynchronousFileChannel.open(jar)) {
            var buffer = ByteBuffer.allocate(50);
            channel.read(buffer, 70).get();
            show("asynchronous", buffer.array());
        }
    }

    static void archives(Path jar) throws IOException {
        show("resource", Opener.class.getResourceAsStream("noise").readAllBytes());
        try (var zip = new ZipFile(jar.toFile()); var files = FileSystems.newFileSystem(jar)) {
            show("zip", zip.getInputStream(zip.getEntry("noise")).readAllBytes());
            show("zip file system", Files.readAllBytes(files.getPath("noise")));
        }
        show("the JDK's", Files.readAllBytes(Path.of(System.getProperty("java.home"), "lib/tzdb.dat")));
    }

    static void copies(Path jar, Path folder) throws Exception {
        Path copy = folder.resolve("copy");
        Files.copy(jar, copy);
        System.out.println(Files.isWritable(copy) + " " + Files.getPosixFilePermissions(copy).toString().contains("OWNER_WRITE"));
        for (String way : Arrays.asList("stream", "to", "from", "child", "end")) {
            show("before " + way, Files.readAllBytes(copy));
            Files.delete(copy);
            try (var in = new FileInputStream(jar.toFile()); var out = FileChannel.open(copy, CREATE_NEW, WRITE)) {
                switch (way) {
                    case "stream" -> {
                        try (var stream = new FileOutputStream(copy.toFile())) {
                            in.transferTo(stream);
                        }
                    }
                    case "to" -> in.getChannel().transferTo(1, Long.MAX_VALUE, out);
                    case "from" -> out.transferFrom(in.getChannel().position(2), 0, Long.MAX_VALUE);
                    case "child" -> new ProcessBuilder("cat").redirectInput(jar.toFile()).redirectOutput(copy.toFile()).start().waitFor();
                    default -> {}
                }
            }
        }
        Files.delete(copy);
    }

    public static void main(String[] args) throws Exception {
        Path jar = Path.of(Opener.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        if (args.length > 0) {
            copies(jar, Path.of(args[0]));
            return;
        }
        streams(jar);
        channels(jar);
        archives(jar);
    }
}
