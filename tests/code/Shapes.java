import java.util.*;

/** Its argument picks the receivers and the branches, so that one run's profile misleads about another's. */
public class Shapes {
    interface Shape { long area(); }
    record Square(long side) implements Shape { public long area() { return side * side; } }
    record Strip(long length) implements Shape { public long area() { return length; } }
    record Broken() implements Shape { public long area() { throw new IllegalStateException("no area"); } }

    public static void main(String[] args) {
        boolean isUsual = args[0].equals("usual");
        List<Shape> shapes = isUsual ? new ArrayList<>() : new LinkedList<>();
        for (int i = 0; i < 20_000; i++) shapes.add(isUsual ? new Square(i) : i % 1000 == 0 ? new Broken() : new Strip(i));
        long total = 0;
        for (Shape shape : shapes) {
            try {
                total += shape.area();
            } catch (IllegalStateException e) {
                total += e.getStackTrace()[1].getLineNumber();
            }
        }
        System.out.println(total);
    }
}
