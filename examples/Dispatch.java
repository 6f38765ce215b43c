// Overloads are chosen by the declared type, at compile time. Overrides are chosen by the object's class, at run time.
public class Dispatch {
    static class Shape {
        double area() { return 0; }
    }

    static final class Square extends Shape {
        final double side;

        Square(double side) { this.side = side; }

        @Override double area() { return side * side; }
    }

    static final class Circle extends Shape {
        final double radius;

        Circle(double radius) { this.radius = radius; }

        @Override double area() { return Math.PI * radius * radius; }
    }

    static String describe(Shape shape) { return "some shape"; }

    static String describe(Square square) { return "a square"; }

    /** Any subclass may arrive, so the call depends on the object's vtable. */
    static double dynamic(Shape shape) { return shape.area(); }

    /** Square is final, so there is one possible target. */
    static double direct(Square square) { return square.area(); }

    public static void main(String[] args) {
        Square square = new Square(3);
        System.out.println("declared as Square: " + describe(square) + " of area " + direct(square));
        for (Shape shape : new Shape[] {square, new Circle(1)}) {
            System.out.println("declared as Shape: " + describe(shape) + " of area " + dynamic(shape));
        }
    }
}
