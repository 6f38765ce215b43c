import java.io.IOException;
import javax.management.remote.*;

/** Needs providers that only other modules ask for: JMX looks a connector up through JNDI, and JNDI through RMI. */
public class Remote {
    public static void main(String[] args) {
        try {
            // The port is not a number, which the provider finds before it connects to anything.
            JMXConnectorFactory.connect(new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:none/server"));
        } catch (IOException | IllegalArgumentException e) {
            System.out.println(e);
        }
        System.out.println(Remote.class.getResource("/java/sql/Date.class"));
    }
}
