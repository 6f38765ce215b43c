// Checks that stores and returns narrow an int to boolean, byte, char or short, and that arguments do not.
public class Narrowing {
    public static void main(String[] args) {
        for (int value : new int[] {0, 1, 2, -1, 0x80, 0x1_8002, 0x7fff_ff01}) {
            System.out.println(Integer.toHexString(value));
            System.out.println("  returned: " + Narrow.viaBoolean(value) + " " + Narrow.returnByte(value) + " " + (int) Narrow.returnChar(value) + " " + Narrow.returnShort(value));
            System.out.println("  fields: " + Narrow.booleanField(value) + " " + Narrow.byteField(value) + " " + Narrow.charField(value));
            System.out.println("  statics: " + Narrow.booleanStatic(value) + " " + Narrow.shortStatic(value));
            System.out.println("  elements: " + Narrow.booleanElement(new boolean[1], value) + " " + Narrow.byteElement(new byte[1], value) + " " + Narrow.charElement(value));
            System.out.println("  argument: " + Narrow.viaArgument(value));
        }
        System.out.println("constant: " + Narrow.constant());
    }
}
