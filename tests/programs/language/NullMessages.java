import java.util.List;

/** What a NullPointerException says about the action that failed and the expression that was null. */
public class NullMessages {
    static class Node {
        Node next;
        Node[] children = new Node[300];
        long size;

        Node none(int a, String[] b, StringBuilder c, List<?> d, Object e) { return null; }
    }

    static Node root;
    static int[] indices = {1};

    static Node absent() { return null; }

    static void show(Runnable action) {
        try {
            action.run();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    static void actions(byte[] bytes, double[] doubles, Object[] objects, Object lock, Error error, List<?> list) {
        show(() -> System.out.println(bytes[0]));
        show(() -> doubles[0] = 1);
        show(() -> objects[0] = lock);
        show(() -> System.out.println(objects.length));
        show(() -> { synchronized (lock) { System.out.println("locked"); } });
        show(() -> { throw error; });
        show(() -> list.subList(0, 1));
        show(() -> lock.toString());
        show(() -> { throw new NullPointerException(); });
    }

    static void expressions(Node node, int index, boolean choice) {
        show(() -> root.size++);
        show(() -> node.next.size = 1);
        show(() -> node.children[200].none(0, null, null, null, null));
        show(() -> node.children[index].size++);
        show(() -> node.children[index + 1].size++);
        show(() -> node.children[indices[0]].size++);
        show(() -> node.children["ab".length()].size++);
        show(() -> absent().size++);
        show(() -> node.none(0, null, null, null, null).size++);
        show(() -> new Node().next.size++);
        show(() -> (choice ? root : node.next).size++);
        show(() -> ((Node) (Object) null).size++);
        show(() -> (new Node[1])[0].size++);
        Node deep = new Node(), last = deep;
        for (int i = 0; i < 6; i++) last = last.next = new Node();
        show(() -> deep.next.next.next.next.next.next.next.size++);
        show(() -> { for (Node at = deep; ; at = at.next) at.size++; });
    }

    static void reassigned(long wide, Node node) {
        node = absent();
        node.size = wide;
    }

    public static void main(String[] args) {
        actions(null, null, null, null, null, null);
        expressions(new Node(), 3, true);
        show(() -> reassigned(1, new Node()));
    }
}
