import java.security.Security;

public class Linked {
    static native String greet();

    static native void fail();

    static native void askHotSpot();

    public static void main(String[] args) {
        System.load(args[0]);
        System.out.println(greet());
        try {
            fail();
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
        try {
            Security.getProvider("SunPKCS11").configure("--name=Token\nlibrary=" + args[0]);
        } catch (RuntimeException e) {
            // Only the JDK's own library can have found out that this one has no such function.
            System.out.println(e.getCause().getMessage().contains("C_GetFunctionList"));
        }
        if (args.length > 1) {
            askHotSpot();
        }
    }
}
