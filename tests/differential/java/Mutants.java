import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * Damages class files at random, and prints for each mutant whether it loads and links. The arguments are a seed, the
 * number of mutants, and the class files.
 */
public class Mutants extends ClassLoader {
    public static void main(String[] args) throws IOException {
        var random = new Random(Long.parseLong(args[0]));
        for (int i = Integer.parseInt(args[1]); i > 0; i--) {
            Path file = Path.of(args[random.nextInt(2, args.length)]);
            byte[] bytes = Files.readAllBytes(file);
            // The second half has the code, and the constant pool is mostly text that nothing looks at.
            int offset = random.nextInt(random.nextInt(3) == 0 ? 8 : bytes.length / 2, bytes.length);
            bytes[offset] = (byte) switch (random.nextInt(4)) {
                case 0 -> random.nextInt();
                case 1 -> bytes[offset] ^ 1 << random.nextInt(8);
                case 2 -> bytes[offset] + 1;
                default -> bytes[offset] - 1;
            };
            System.out.println(file.getFileName() + " with " + (bytes[offset] & 0xff) + " at " + offset + ": " + new Mutants().judge(bytes));
        }
    }

    private String judge(byte[] bytes) {
        try {
            // Looking for a field links the class, and runs none of its code.
            defineClass(null, bytes, 0, bytes.length).getFields();
            return "accepted";
        } catch (LinkageError | SecurityException _) {
            return "rejected";
        }
    }
}
