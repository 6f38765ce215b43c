public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello, world");
        if (args.length > 0) System.out.println(java.util.List.of(args).get(args.length));
    }
}
