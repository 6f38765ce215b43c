package awkward;

import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.security.CodeSigner;
import java.security.cert.X509Certificate;

@Main.Marker
public class Main {
    /** The test leaves this annotation out, and the next class. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Marker {}

    static class Optional {
        static String name() {
            return "present";
        }
    }

    static class Adapter extends Optional {}

    static class Größe名 {}

    public static void main(String[] args) throws IOException {
        System.out.println(Main.class.getModule().isNamed() + " " + Main.class.getPackage().getImplementationTitle());
        System.out.println(new Größe名().getClass().getName().hashCode());
        try {
            System.out.println(Optional.name());
        } catch (NoClassDefFoundError error) {
            System.out.println(error + ", from " + error.getCause());
        }
        try {
            System.out.println(new Adapter());
        } catch (NoClassDefFoundError error) {
            System.out.println(error + ", and " + Main.class.getAnnotations().length + " annotations");
        }
        if (Main.class.getResourceAsStream("/note.txt") instanceof InputStream note) {
            System.out.println(new String(note.readAllBytes()));
        }
        if (Größe名.class.getSigners() instanceof Object[] signers) {
            System.out.println(((X509Certificate) signers[0]).getSubjectX500Principal());
        }
        if (Main.class.getProtectionDomain().getCodeSource().getCodeSigners() instanceof CodeSigner[] signers) {
            System.out.println(signers.length);
        }
    }
}
