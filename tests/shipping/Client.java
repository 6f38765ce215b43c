import java.io.File;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.KeyStore;
import javax.net.ssl.SSLException;

/** Looks up each host that it is given, and fetches a page from it over TLS. */
public class Client {
    public static void main(String[] hosts) throws Exception {
        File store = new File(System.getProperty("java.home"), "lib/security/cacerts");
        int trusted = KeyStore.getInstance(store, "changeit".toCharArray()).size();
        System.out.println("trusts " + (trusted > 50 ? "many" : trusted));
        for (String host : hosts) System.out.println(host + ": " + visit(host));
    }

    static String visit(String host) throws Exception {
        try (var page = URI.create("https://" + host).toURL().openStream()) {
            return InetAddress.getByName(host).getHostAddress() + " says " + new String(page.readAllBytes());
        } catch (UnknownHostException e) {
            return "unknown";
        } catch (SSLException e) {
            return "not trusted";
        }
    }
}
