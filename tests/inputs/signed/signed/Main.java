package signed;

/** Uses one class by its name in code, and one for each argument. */
public class Main {
    public static class Used {
        @Override public String toString() { return "used: genuine"; }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(new Used() + " " + (Used.class.getSigners() != null));
        for (String name : args) {
            try {
                System.out.println(Class.forName(name).getConstructor().newInstance());
            } catch (SecurityException e) {
                System.out.println(e);
            }
        }
    }
}
