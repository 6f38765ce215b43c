import java.util.Map;
import javax.management.ObjectName;
import javax.management.remote.*;

/** A JMX client. Its arguments are a port on loopback, and perhaps a user and a password. */
public class Console {
    public static void main(String[] args) throws Exception {
        var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + args[0] + "/jmxrmi");
        var login = args.length == 1 ? null : Map.of(JMXConnector.CREDENTIALS, new String[] {args[1], args[2]});
        try (var client = JMXConnectorFactory.connect(url, login)) {
            System.out.println(client.getMBeanServerConnection().getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid"));
        } catch (Exception e) {
            System.out.println("refused: " + e.getClass().getName());
        }
    }
}
