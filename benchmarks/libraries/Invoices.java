// Jackson: writes objects as JSON and reads them back.
// maven: com.fasterxml.jackson.core:jackson-databind:2.23.0
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.util.*;

public class Invoices {
    public enum State { DRAFT, SENT, PAID }

    public record Line(String item, int count, BigDecimal price, double weight) {}

    public static class Invoice {
        private long number;
        public State state;
        public List<Line> lines = new ArrayList<>();
        public Map<String, String> notes = new LinkedHashMap<>();

        public long getNumber() { return number; }
        public void setNumber(long number) { this.number = number; }
    }

    static final ObjectMapper JSON = new ObjectMapper();

    static long run(int seed) throws Exception {
        Random random = new Random(seed);
        long sum = 0;
        for (int i = 0; i < 4_000; i++) {
            Invoice invoice = new Invoice();
            invoice.setNumber(random.nextLong());
            invoice.state = State.values()[random.nextInt(3)];
            for (int n = random.nextInt(12); n >= 0; n--)
                invoice.lines.add(new Line("Größe \"" + random.nextInt(99) + '"', n, BigDecimal.valueOf(random.nextInt(99_999), 2), n / 8.0));
            invoice.notes.put("reference", Long.toHexString(random.nextLong()));
            byte[] bytes = JSON.writeValueAsBytes(invoice);
            Invoice copy = JSON.readValue(bytes, Invoice.class);
            JsonNode tree = JSON.readTree(bytes);
            sum = sum * 31 + bytes.length + copy.lines.hashCode() + tree.at("/lines/0/count").asInt() + copy.getNumber();
        }
        return sum;
    }
}
