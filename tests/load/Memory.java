import java.nio.file.*;
import java.util.*;

/** Programs for limits on address space and on data. */
public class Memory {
    static void small() {
        var blocks = new ArrayList<byte[]>();
        for (int i = 0; i < 32; i++) blocks.add(new byte[1 << 20]);
        for (int i = 0; i < 32 << 10; i++) blocks.add(new byte[1 << 10]);
        System.gc();
        System.out.println("allocated " + blocks.size());
    }

    /** Large and small objects lie in different places, and each kind in turn gets all that there is. */
    static void fill() {
        for (int size : new int[] {4 << 20, 4 << 10, 4 << 20}) {
            var blocks = new ArrayList<byte[]>();
            try {
                while (true) blocks.add(new byte[size]);
            } catch (OutOfMemoryError e) {
                long total = (long) blocks.size() * size;
                blocks = null;
                System.out.println(total >> 20);
            }
        }
    }

    static int depth(int levels) {
        return levels == 0 ? 0 : depth(levels - 1) + 1;
    }

    static void stacks(long most) throws Exception {
        long memory = 0;
        for (String line : Files.readAllLines(Path.of("/proc/meminfo"))) {
            if (line.matches("(Mem|Swap)Total:.*")) memory += 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
        for (long size : new long[] {Math.min(memory / 3, most), Long.MAX_VALUE}) {
            var thread = new Thread(null, () -> System.out.println("reached " + depth(200_000)), "deep", size);
            try {
                thread.start();
                thread.join();
            } catch (OutOfMemoryError e) {
                System.out.println("refused");
            }
        }
    }
}
