// Apache MINA SSHD: a server and a client of SSH, on loopback.
// maven: org.apache.sshd:sshd-core:2.20.1
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.server.shell.ProcessShellCommandFactory;

public class Shell {
    public static void main(String[] args) throws Exception {
        String password = java.util.UUID.randomUUID().toString();
        try (SshServer server = SshServer.setUpDefaultServer(); SshClient client = SshClient.setUpDefaultClient()) {
            server.setHost("127.0.0.1");
            server.setKeyPairProvider(new SimpleGeneratorHostKeyProvider());
            server.setPasswordAuthenticator((user, given, session) -> given.equals(password));
            server.setCommandFactory(ProcessShellCommandFactory.INSTANCE);
            server.start();
            client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
            client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
            client.start();
            try (var session = client.connect("guest", "127.0.0.1", server.getPort()).verify(20_000).getSession()) {
                session.addPasswordIdentity(password);
                session.auth().verify(20_000);
                System.out.print(session.executeRemoteCommand("echo over the wire"));
            }
        }
    }
}
