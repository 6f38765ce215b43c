// Prometheus' JMX exporter: an agent that serves the program's beans on loopback.
// maven: io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1
// options: -javaagent:{jmx_prometheus_javaagent}=127.0.0.1:19404:../programs/exporter.yaml
import java.lang.management.ManagementFactory;
import java.net.URI;
import javax.management.ObjectName;

public class Exporter {
    public interface QueueMXBean {
        int getLength();
    }

    public static void main(String[] args) throws Exception {
        ManagementFactory.getPlatformMBeanServer().registerMBean((QueueMXBean) () -> 17, new ObjectName("shop:type=Queue"));
        String page = new String(URI.create("http://127.0.0.1:19404/metrics").toURL().openStream().readAllBytes());
        page.lines().filter(line -> line.startsWith("shop_") || line.startsWith("jmx_scrape_error") || line.startsWith("# TYPE jvm_threads")).forEach(System.out::println);
    }
}
