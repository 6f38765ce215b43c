// Checks jsr and ret, and the other habits of class files from before Java 6.
// collect-every: 4096
public class Subroutines {
    public static void main(String[] args) {
        System.out.println("shared, with locals of other types: " + Java1.shared(0) + " " + Java1.shared(1));
        System.out.println("operands below the address: " + Java1.operands(5));
        for (int divisor : new int[] {2, 0}) {
            Java1.trace = 0;
            try {
                System.out.println("finally: " + Java1.tryFinally(divisor) + " trace " + Java1.trace);
            } catch (ArithmeticException e) {
                System.out.println("finally: " + e.getMessage() + " trace " + Java1.trace);
            }
            System.out.println("handler inside: " + Java5.handlerInside(divisor));
        }
        System.out.println("nested: " + Java5.nested(3));
        System.out.println("left without ret: " + Java5.abandoned(0) + " " + Java5.abandoned(1));
        System.out.println("ret from two levels: " + Java5.skipsLevel());
        System.out.println("wide: " + Java5.wide());
        System.out.println("reference kept across a collection: " + Java5.collects(true) + " " + Java5.collects(false));
        System.out.println("final assigned outside the initialiser: " + Java1.assignFinal(4) + " " + Java1.assignFinal(9));
    }
}
