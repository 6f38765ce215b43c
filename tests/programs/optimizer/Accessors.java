import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/** Accessors are always inlined, and virtual ones behind a guess. Neither may change what they do. */
public class Accessors {
    static class Cell {
        int value;
        Cell next;

        Cell(int value, Cell next) { this.value = value; this.next = next; }

        int value() { return value; }
        final Cell next() { return next; }
        final int third() { return next().next().value; }
    }

    static class Plain extends Cell { Plain() { super(2, null); } }
    static class Marked extends Cell { Marked() { super(3, null); } }
    static class Doubled extends Cell {
        Doubled() { super(4, null); }
        @Override int value() { return 2 * value; }
    }

    static class Late {
        static int number = announce();

        static int announce() { System.out.println("Late is initialised"); return 5; }
        static int number() { return number; }
        static int nothing() { return 0; }
    }

    static int ping() { return pong(); }
    static int pong() { return ping(); }

    static int total(Cell[] cells) {
        int total = 0;
        for (Cell cell : cells) total = total * 10 + cell.value();
        return total;
    }

    static int last(List<Integer> list) { return list.get(list.size() - 1); }
    static int lookUp(Map<Object, Integer> map, Object key) { return map.get(key); }

    static void attempt(IntSupplier work) {
        try {
            System.out.println(work.getAsInt());
        } catch (StackOverflowError error) {
            System.out.println("overflow");
        } catch (RuntimeException exception) {
            var own = Arrays.stream(exception.getStackTrace()).filter(it -> it.getClassName().startsWith("Accessors"));
            System.out.println(exception.getClass().getName() + own.limit(2).map(it -> " " + it.getLineNumber()).toList());
        }
    }

    public static void main(String[] args) {
        attempt(() -> new Cell(1, new Cell(2, new Cell(3, null))).third());
        attempt(() -> new Cell(1, new Cell(2, null)).third());
        attempt(() -> new Cell(1, null).third());
        attempt(() -> total(new Cell[] {new Cell(1, null), new Plain(), new Marked(), new Doubled()}));
        attempt(() -> total(new Cell[] {new Plain(), null}));
        attempt(() -> args.length > 0 ? Late.number() : -1);
        attempt(Late::nothing);
        attempt(Late::number);
        attempt(Accessors::ping);

        List<Integer> computed = new AbstractList<>() {
            @Override public Integer get(int index) { return index * index; }
            @Override public int size() { return 9; }
        };
        List<Integer> shifted = new ArrayList<>(List.of(1, 2)) {
            @Override public Integer get(int index) { return super.get(index) + 100; }
        };
        for (var list : List.of(new ArrayList<>(List.of(7)), new LinkedList<>(List.of(8)), computed, shifted, new ArrayList<Integer>())) {
            attempt(() -> last(list));
        }
        Map<Object, Integer> defaulting = new HashMap<>() {
            @Override public Integer get(Object key) { return getOrDefault(key, -7); }
        };
        for (Map<Object, Integer> map : List.of(new HashMap<Object, Integer>(), new LinkedHashMap<Object, Integer>(), new TreeMap<Object, Integer>(), defaulting)) {
            map.put("key", 1);
            for (Object key : new Object[] {"key", 2, 3L}) attempt(() -> lookUp(map, key));
        }
    }
}
