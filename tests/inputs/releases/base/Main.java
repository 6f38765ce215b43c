public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println("class: " + Release.name());
        System.out.println("resource: " + new String(Main.class.getResourceAsStream("release.txt").readAllBytes()).strip());
    }
}
