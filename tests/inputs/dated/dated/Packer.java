package dated;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.attribute.FileTime;
import java.time.LocalDateTime;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes a jar with each kind of time and of entry, and a class that a closed world leaves out. */
public class Packer {
    public static void main(String[] args) throws IOException {
        try (var jar = new ZipOutputStream(new FileOutputStream(args[0]))) {
            jar.putNextEntry(local("META-INF/MANIFEST.MF", 2001, null));
            jar.write("Manifest-Version: 1.0\n".getBytes());
            jar.putNextEntry(local("Unused.class", 2001, null));
            jar.putNextEntry(local("folder/", 2002, "a folder"));
            jar.putNextEntry(local("local.txt", 2003, "a file"));
            jar.putNextEntry(stored("stored.txt", "as it is".getBytes()));
            jar.write("as it is".getBytes());
            jar.putNextEntry(new ZipEntry("exact.txt").setLastModifiedTime(FileTime.fromMillis(1_234_567_891_000L)));
        }
    }

    static ZipEntry stored(String name, byte[] contents) {
        var checksum = new CRC32();
        checksum.update(contents);
        var entry = local(name, 2004, null);
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(contents.length);
        entry.setCrc(checksum.getValue());
        return entry;
    }

    static ZipEntry local(String name, int year, String comment) {
        var entry = new ZipEntry(name);
        entry.setTimeLocal(LocalDateTime.of(year, 2, 3, 4, 5, 6));
        entry.setComment(comment);
        return entry;
    }
}
