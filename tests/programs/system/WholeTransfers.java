// A read or a write of any length is one system call, so that what others do to the file cannot come between its parts.
import java.io.*;
import java.nio.file.*;
import java.util.*;

public class WholeTransfers {
    interface Transfer {
        void run() throws IOException;
    }

    /** How many reads or writes the kernel has counted for this thread. */
    static long count(String counter) throws IOException {
        try (var in = new FileInputStream("/proc/thread-self/io")) {
            byte[] text = new byte[1000];
            List<String> words = List.of(new String(text, 0, in.read(text)).split("\\s+"));
            return Long.parseLong(words.get(words.indexOf(counter) + 1));
        }
    }

    /** The least of a few tries, since the first may load classes. */
    static long calls(String counter, Transfer transfer) throws IOException {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            long start = count(counter), before = count(counter);
            transfer.run();
            least = Math.min(least, count(counter) - before - (before - start));
        }
        return least;
    }

    public static void main(String[] args) throws IOException {
        for (int length : new int[] {1, 9000, 200_000, 3 << 20}) {
            byte[] written = new byte[length + 10], read = new byte[length + 10];
            for (int i = 0; i < written.length; i += 101) written[i] = (byte) (i % 251);
            try (var out = new FileOutputStream("data", true);
                    var in = new FileInputStream("data");
                    var file = new RandomAccessFile("data", "rw")) {
                System.out.println(length + " bytes: "
                        + calls("syscw:", () -> out.write(written, 3, length)) + " "
                        + calls("syscr:", () -> in.read(read, 7, length)) + " "
                        + calls("syscr:", () -> file.read(read, 7, length)) + " "
                        + calls("syscw:", () -> file.write(written, 3, length)) + " "
                        + Arrays.equals(written, 3, 3 + length, read, 7, 7 + length));
                file.seek(file.length() - 1);
                System.out.println("at the end: " + file.read(read) + " " + file.read(read) + " " + file.read(read, 0, 0));
            }
            Files.delete(Path.of("data"));
        }
    }
}
