/** A class is initialised where a loop first uses it, and what the loop read before must not see its effects. */
public class InitialiserInLoop {
    record Node(Node next) {}

    static int shared = 1;

    static class AfterRead { static int zero = change(100); }
    static class BeforeRead { static int zero = change(1000); }

    static int change(int value) {
        shared = value;
        return 0;
    }

    static int readsFirst(Node node) {
        int sum = 0;
        do {
            sum += shared;
            sum += AfterRead.zero;
            node = node.next;
        } while (node != null);
        return sum;
    }

    static int initialisesFirst(Node node) {
        int sum = 0;
        do {
            sum += BeforeRead.zero;
            sum += shared;
            node = node.next;
        } while (node != null);
        return sum;
    }

    public static void main(String[] args) {
        Node list = new Node(new Node(null));
        System.out.println(readsFirst(list) + " " + initialisesFirst(list));
    }
}
