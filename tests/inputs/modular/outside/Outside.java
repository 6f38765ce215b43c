public class Outside {
    public static void main(String[] args) {
        System.out.println(spare.Part.origin() + ", named: " + spare.Part.class.getModule().isNamed());
    }
}
