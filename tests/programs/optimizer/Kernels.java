// Checks the loops that compiled code hands to the runtime, at every length and offset around their chunk sizes.
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Kernels {
    static final Random random = new Random(7);
    static long sum;

    static void add(long value) { sum = sum * 1_000_003 + value; }
    static void add(byte[] bytes) { for (byte value : bytes) add(value); }
    static void show(String label) { System.out.println(label + ": " + sum); sum = 0; }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static String text(int length, int rare) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = (char) (random.nextInt(40) == 0 ? rare : 'a' + random.nextInt(3));
        return new String(chars);
    }

    static void strings(int rare) {
        for (int length = 0; length < 80; length++) {
            String text = text(length, rare), prefix = text.substring(0, random.nextInt(length + 1));
            for (String other : List.of(new String(text.toCharArray()), prefix, prefix + "\0", prefix + text(length - prefix.length(), rare))) {
                add(text.equals(other) ? 1 : 0);
                add(text.compareTo(other));
                add(other.compareTo(text));
            }
            for (int from = -1; from <= length + 1; from += 3) {
                add(text.indexOf(rare, from));
                add(text.indexOf('c', from));
                add(text.indexOf("abc", from));
                add(text.indexOf(text.substring(length / 2), from));
            }
            add(text.hashCode());
            for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
                add(text.getBytes(charset));
                add(new String(text.getBytes(charset), charset).hashCode());
                ByteBuffer encoded = charset.encode(CharBuffer.wrap(text.toCharArray()));
                add(Arrays.copyOf(encoded.array(), encoded.limit()));
            }
        }
        show("strings with " + rare);
    }

    static void hashes() {
        for (int length = 0; length < 80; length++) {
            int[] ints = random.ints(length).toArray();
            short[] shorts = new short[length];
            char[] chars = new char[length];
            for (int i = 0; i < length; i++) chars[i] = (char) (shorts[i] = (short) ints[i]);
            add(Arrays.hashCode(ints));
            add(Arrays.hashCode(shorts));
            add(Arrays.hashCode(chars));
            add(Arrays.hashCode(bytes(length)));
        }
        add(Arrays.hashCode(new int[] {0, Integer.MIN_VALUE - 31 * 31}));
        show("hashes");
    }

    static void bigIntegers() {
        for (int bits = 33; bits < 2300; bits += 31 + bits / 5) {
            BigInteger ones = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE), some = new BigInteger(bits, random);
            add(ones.multiply(some).toByteArray());
            add(ones.multiply(ones.shiftRight(32)).toByteArray());
            for (BigInteger modulus : List.of(ones, some.setBit(0))) {
                add(new BigInteger(bits, random).modPow(new BigInteger(24, random), modulus).toByteArray());
                add(modulus.subtract(BigInteger.TWO).modPow(BigInteger.valueOf(65537), modulus).toByteArray());
            }
        }
        show("big integers");
    }

    static void cryptography() throws Exception {
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")) {
            for (int length = 0; length < 300; length += 37) {
                MessageDigest digest = MessageDigest.getInstance(name);
                digest.update(bytes(length + 3), 3, length);
                add(digest.digest());
            }
            show(name);
        }
        for (int keyLength : new int[] {16, 24, 32}) {
            var key = new SecretKeySpec(bytes(keyLength), "AES");
            for (String mode : List.of("ECB/PKCS5Padding", "GCM/NoPadding")) {
                var parameters = mode.startsWith("GCM") ? new GCMParameterSpec(128, bytes(12)) : null;
                Cipher cipher = Cipher.getInstance("AES/" + mode);
                cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
                byte[] plain = bytes(150), secret = cipher.doFinal(plain);
                add(secret);
                cipher.init(Cipher.DECRYPT_MODE, key, parameters);
                show(keyLength + " " + mode + " " + Arrays.equals(plain, cipher.doFinal(secret)));
            }
        }
    }

    static void copies() {
        int[] ints = {1, 2, 3, 4, 5};
        for (int[] call : new int[][] {{0, 1, 4}, {1, 0, 4}, {5, 5, 0}, {6, 0, 0}, {0, 2, 4}, {-1, 0, 1}, {0, 0, -1}, {2, 2, Integer.MAX_VALUE}}) {
            try {
                System.arraycopy(ints, call[0], ints, call[1], call[2]);
                System.out.println(Arrays.toString(ints));
            } catch (RuntimeException e) {
                System.out.println(e);
            }
        }
        String[] strings = new String[3];
        try {
            System.arraycopy(new Object[] {"fits", 1, "unreached"}, 0, strings, 0, 3);
        } catch (ArrayStoreException e) {
            System.out.println(Arrays.toString(strings) + " " + e.getMessage());
        }
        System.out.println(Arrays.copyOf(strings, 4, CharSequence[].class).getClass() + " " + Arrays.copyOfRange(strings, 1, 2).getClass());
    }

    public static void main(String[] args) throws Exception {
        for (int rare : new int[] {'z', 0xe9, 0x20ac}) strings(rare);
        hashes();
        bigIntegers();
        cryptography();
        copies();
        double one = args.length + 1;
        System.out.println(List.of(Math.pow(one, Double.NaN), Math.pow(-one, one / 0), Math.pow(Double.NaN, one - 1), Math.pow(2 * one, 10),
                Math.log(-one), Math.exp(one - 1), Math.sin(-(one - 1)), Math.floor(-one / 2), Math.ceil(-one / 2), Math.rint(one * 2.5)));
    }
}
