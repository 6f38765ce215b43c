// Checks every form of dup and pop, wide locals, and control flow that no Java source compiles to.
// collect-every: 4096
public class StackShapes {
    static final StringBuilder popped = new StringBuilder();

    static void pop(int value) { popped.append(value).append(' '); }
    static void pop(long value) { popped.append(value).append("L "); }
    static void pop(float value) { popped.append(value).append("f "); }
    static void pop(double value) { popped.append(value).append("d "); }
    static void pop(Object value) { popped.append(value).append(' '); }
    static void next() { popped.append("| "); }

    static void show(String label, Runnable action) {
        popped.setLength(0);
        action.run();
        System.out.println(label + ": " + popped.toString().trim());
    }

    public static void main(String[] args) {
        show("dup_x1, swap, pop2", () -> Shapes.small(1, "b", 3f));
        show("dup_x2", () -> Shapes.dupX2(1, "b", 3f, 4L));
        show("dup2, dup2_x1", () -> Shapes.dup2X1(1, "b", 3f, 4L));
        show("dup2_x2", () -> Shapes.dup2X2(1, "b", 3f, 4L, 5d));
        System.out.println("wide: " + Shapes.wide(7));
        for (int n : new int[] {0, 1, 6, 7}) {
            System.out.println(n + ": irreducible " + Flow.irreducible(n) + ", on the stack " + Flow.loopOnStack(n) + ", switch " + Flow.switches(n)
                    + ", half built " + Flow.halfBuilt(n) + ", entry is a loop " + Flow.entryIsLoop(n, 1) + ", handler " + Flow.fallsIntoHandler(n)
                    + ", handles itself " + Flow.handlesItself(n));
        }
        System.out.println("extreme keys: " + Flow.switches(Integer.MIN_VALUE) + " " + Flow.switches(Integer.MAX_VALUE));
        Object first = new Object(), second = new Object();
        System.out.println("hand over hand: " + Flow.handOverHand(first, second) + " " + Thread.holdsLock(first) + " " + Thread.holdsLock(second));
    }
}
