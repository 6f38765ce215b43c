// A method's frame: an operand stack, and local slots that javac reuses for variables of other types.
public class Frames {
    /** Slot 1 holds half of a long, then a string, then an int. */
    static int reuse(int n) {
        {
            long square = (long) n * n;
            n += (int) (square % 7);
        }
        {
            String digits = Integer.toString(n);
            n += digits.length();
        }
        int doubled = n * 2;
        return doubled;
    }

    /** {@code base} waits on the operand stack while the branches choose what to add to it. */
    static int choose(int base, boolean large) {
        return base + (large ? 100 : 1);
    }

    /** Each call has a frame of its own. */
    static long factorial(int n) {
        return n <= 1 ? 1 : n * factorial(n - 1);
    }

    public static void main(String[] args) {
        System.out.println("reuse(12) = " + reuse(12));
        System.out.println("choose(5, true) = " + choose(5, true));
        System.out.println("factorial(20) = " + factorial(20));
    }
}
