/** What a literal holds is known to the compiler. Each is also examined where it is not known to be one. */
public class Literals {
    static String describe(String text) {
        return text.length() + " " + text.hashCode() + " " + text.isEmpty() + " " + (text.isEmpty() ? 0 : (int) text.charAt(0));
    }

    public static void main(String[] args) {
        System.out.println("".length() + " " + "".hashCode() + " " + "".isEmpty());
        System.out.println("plain".length() + " " + "plain".hashCode() + " " + (int) "plain".charAt(4));
        System.out.println("caf\u00e9\0".length() + " " + "caf\u00e9\0".hashCode() + " " + (int) "caf\u00e9\0".charAt(3));
        System.out.println("\u6771\ud800".length() + " " + "\u6771\ud800".hashCode() + " " + (int) "\u6771\ud800".charAt(1));
        // Its hash is zero.
        System.out.println("f5a5a608".hashCode() + " " + "f5a5a608".length());
        for (String text : new String[] {"", "plain", "caf\u00e9\0", "\u6771\ud800", "f5a5a608", "qg"}) {
            // The bytes of "qg" are those of "\u6771".
            System.out.println(describe(text) + " " + "plain".equals(text) + " " + text.equals("\u6771") + " " + text.startsWith("caf"));
            System.out.println(describe(("<" + text + "\u20ac").substring(1)) + " " + describe(new StringBuilder(text).append("!").toString()));
        }
        try {
            System.out.println("plain".charAt(5));
        } catch (StringIndexOutOfBoundsException beyond) {
            System.out.println(beyond.getMessage());
        }
    }
}
