// Logback and Jakarta XML Binding, as named modules with services.
// maven: ch.qos.logback:logback-classic:1.6.8
// maven: org.glassfish.jaxb:jaxb-runtime:4.0.9
// options: --add-modules ALL-MODULE-PATH
import jakarta.xml.bind.JAXBContext;
import jakarta.xml.bind.annotation.XmlRootElement;
import java.io.*;
import org.slf4j.LoggerFactory;

public class Modular {
    @XmlRootElement
    public static class Order {
        public String item = "tea";
        public int[] sizes = {1, 2};
    }

    public static void main(String[] args) throws Exception {
        System.out.println(LoggerFactory.getILoggerFactory().getClass().getModule().getDescriptor().toNameAndVersion());
        var context = JAXBContext.newInstance(Order.class);
        var xml = new StringWriter();
        context.createMarshaller().marshal(new Order(), xml);
        System.out.println(xml + " " + ((Order) context.createUnmarshaller().unmarshal(new StringReader(xml.toString()))).item);
        try {
            context.createUnmarshaller().unmarshal(new StringReader("<order>"));
        } catch (Exception e) {
            System.out.println(e.getStackTrace()[0]);
        }
    }
}
