import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.cert.Certificate;
import java.util.HexFormat;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import jdk.internal.access.SharedSecrets;

/**
 * Reads the classes of signed jars as a class loader does, without defining any. For each it prints the jar's name, the
 * entry's name, a text that tells its signers from others, and why it is refused. Each of the four ends in a zero byte.
 */
public class Signatures {
    public static void main(String[] jars) throws Exception {
        var report = new StringBuilder();
        for (String name : jars) {
            try (var jar = new JarFile(new File(name), true, JarFile.OPEN_READ, JarFile.runtimeVersion())) {
                String faultOfJar = faultOfSignatureFiles(jar);
                for (JarEntry entry : jar.versionedStream().filter(Signatures::isClass).toList()) {
                    String fault = faultOfJar.isEmpty() ? faultOf(jar, entry) : faultOfJar;
                    report.append(String.join("\0", name, entry.getName(), signersOf(entry), fault.replace('\0', '?'), ""));
                }
            }
        }
        System.out.writeBytes(report.toString().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }

    static boolean isClass(JarEntry entry) {
        return entry.getName().endsWith(".class") && !entry.getName().contains("\0");
    }

    static String faultOfSignatureFiles(JarFile jar) {
        try {
            SharedSecrets.javaUtilJarAccess().ensureInitialization(jar);
            return "";
        } catch (RuntimeException e) {
            return describe(e);
        }
    }

    static String faultOf(JarFile jar, JarEntry entry) {
        try (InputStream in = jar.getInputStream(entry)) {
            in.readNBytes((int) entry.getSize());
            String folder = entry.getName().substring(0, entry.getName().lastIndexOf('/') + 1);
            if (!folder.isEmpty() && jar.getManifest() != null) {
                SharedSecrets.javaUtilJarAccess().getTrustedAttributes(jar.getManifest(), folder);
            }
            return "";
        } catch (IOException | RuntimeException e) {
            return describe(e);
        }
    }

    static String signersOf(JarEntry entry) throws Exception {
        var digests = new TreeSet<String>();
        for (Certificate certificate : entry.getCertificates() instanceof Certificate[] all ? all : new Certificate[0]) {
            digests.add(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(certificate.getEncoded())));
        }
        return String.join(" ", digests);
    }

    static String describe(Exception e) {
        return e.getMessage() == null || e.getMessage().isEmpty() ? e.toString() : e.getMessage();
    }
}
