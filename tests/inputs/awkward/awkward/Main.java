package awkward;

import java.security.CodeSigner;
import java.security.cert.X509Certificate;

public class Main {
    /** The test leaves this class out. */
    static class Optional {
        static String name() {
            return "present";
        }
    }

    static class Größe名 {}

    public static void main(String[] args) {
        System.out.println(Main.class.getModule().isNamed() + " " + Main.class.getPackage().getImplementationTitle());
        System.out.println(new Größe名().getClass().getName().hashCode());
        try {
            System.out.println(Optional.name());
        } catch (NoClassDefFoundError error) {
            System.out.println(error + ", from " + error.getCause());
        }
        if (Größe名.class.getSigners() instanceof Object[] signers) {
            System.out.println(((X509Certificate) signers[0]).getSubjectX500Principal());
        }
        if (Main.class.getProtectionDomain().getCodeSource().getCodeSigners() instanceof CodeSigner[] signers) {
            System.out.println(signers.length);
        }
    }
}
