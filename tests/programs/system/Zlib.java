// Checks that deflating gives the JDK's bytes at every level and strategy, and inflating at its edges.
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class Zlib {
    interface Action { Object run() throws Exception; }

    static void show(String label, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome);
    }

    /** Words, runs and noise, well over two windows long. */
    static byte[] sample() {
        Random random = new Random(7);
        byte[] data = new byte[150_000];
        random.nextBytes(data);
        for (int at = 2000; at < 140_000; ) {
            int length = 3 + random.nextInt(random.nextInt(8) == 0 ? 300 : 9);
            if (random.nextInt(20) == 0) Arrays.fill(data, at, at + length, data[at]);
            else System.arraycopy(data, at - 1 - random.nextInt(Math.min(at, 40_000)), data, at, length);
            at += length + random.nextInt(2);
        }
        return data;
    }

    static String digest(byte[] bytes) {
        CRC32 sum = new CRC32();
        sum.update(bytes);
        return bytes.length + "/" + Long.toHexString(sum.getValue());
    }

    static byte[] deflate(Deflater deflater, byte[] data) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (deflater; var out = new DeflaterOutputStream(bytes, deflater, 8192)) {
            out.write(data);
        }
        return bytes.toByteArray();
    }

    static ByteBuffer buffer(boolean direct, int size) { return direct ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size); }

    public static void main(String[] args) throws Exception {
        byte[] data = sample();
        for (int level = 0; level <= 9; level++) {
            List<String> digests = new ArrayList<>();
            for (int strategy : new int[] {Deflater.DEFAULT_STRATEGY, Deflater.FILTERED, Deflater.HUFFMAN_ONLY}) {
                Deflater deflater = new Deflater(level, level % 2 == 0);
                deflater.setStrategy(strategy);
                digests.add(digest(deflate(deflater, data)));
            }
            show("level " + level, () -> digests);
        }
        show("bad level", () -> new Deflater(10));
        for (int kinds = 0; kinds < 4; kinds++) roundTrip(data, kinds / 2 == 1, kinds % 2 == 1);
        dictionaries(data);
        damage(data);
        for (Checksum sum : List.of(new CRC32(), new Adler32())) {
            sum.update(0x1fe);
            sum.update(data, 5, 100_000);
            sum.update(data, 0, 0);
            sum.update(ByteBuffer.allocateDirect(99).put(data, 0, 99).position(9));
            show(sum.getClass().getSimpleName(), sum::getValue);
        }
    }

    static void roundTrip(byte[] data, boolean plainIsDirect, boolean packedIsDirect) throws Exception {
        ByteBuffer plain = buffer(plainIsDirect, 9000).put(data, 0, 9000).flip(), packed = buffer(packedIsDirect, 10_000);
        try (Deflater deflater = new Deflater(1); Inflater inflater = new Inflater()) {
            deflater.setInput(plain.limit(4000));
            int flushed = deflater.deflate(packed, Deflater.SYNC_FLUSH);
            deflater.setLevel(9);
            plain.limit(9000);
            deflater.finish();
            while (!deflater.finished()) deflater.deflate(packed);
            inflater.setInput(packed.flip());
            ByteBuffer result = buffer(plainIsDirect, 9001);
            inflater.inflate(result);
            show("buffers", () -> flushed + " " + packed.limit() + " " + inflater.finished() + " " + result.flip().equals(plain.flip()));
        }
    }

    static void dictionaries(byte[] data) throws Exception {
        byte[] dictionary = Arrays.copyOf(data, 500), result = new byte[600];
        Deflater deflater = new Deflater();
        deflater.setDictionary(dictionary);
        byte[] packed = deflate(deflater, Arrays.copyOf(data, 600));
        try (Inflater inflater = new Inflater()) {
            inflater.setInput(packed);
            show("needs a dictionary", () -> inflater.inflate(result) + " " + inflater.needsDictionary() + " " + inflater.getAdler());
            show("wrong dictionary", () -> { inflater.setDictionary(result); return null; });
            inflater.setDictionary(ByteBuffer.allocateDirect(500).put(dictionary).flip());
            show("right dictionary", () -> inflater.inflate(result) + " " + digest(packed) + " " + digest(result));
        }
    }

    static void damage(byte[] data) throws Exception {
        byte[] packed = deflate(new Deflater(), Arrays.copyOf(data, 5000));
        try (Inflater inflater = new Inflater()) {
            for (int at : new int[] {0, 2, 3, packed.length - 1}) {
                byte[] damaged = packed.clone();
                damaged[at] ^= 0x36;
                inflater.reset();
                inflater.setInput(damaged);
                show("damaged", () -> inflater.inflate(new byte[6000]));
                show("  progress", () -> inflater.getBytesRead() + " " + inflater.getBytesWritten());
            }
            byte[] both = Arrays.copyOf(packed, packed.length + 5000);
            inflater.reset();
            inflater.setInput(both, 0, packed.length);
            show("no room", () -> inflater.inflate(both, 0, 0));
            show("within one array", () -> inflater.inflate(both, packed.length, 5000) + " " + digest(both));
        }
    }
}
