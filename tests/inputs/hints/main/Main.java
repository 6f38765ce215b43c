import parts.Parts;

public class Main {
    public static void main(String[] args) throws Exception {
        for (String name : args) {
            Class<?> part = Class.forName(Parts.class.getName() + '$' + name);
            Object result = part.getMethod("work").invoke(part.getConstructor().newInstance());
            System.out.println(result + " " + part.isAnnotationPresent(Parts.Component.class));
            System.out.println(part.getMethod("work").isAnnotationPresent(Parts.MayBeNull.class));
        }
    }

    static Class<?> driver(String kind) throws ClassNotFoundException {
        return Class.forName(kind + "Driver");
    }
}
