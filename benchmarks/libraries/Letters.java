// FreeMarker: fills in a template from beans.
// maven: org.freemarker:freemarker:2.3.35
import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.*;
import java.util.*;

public class Letters {
    public static class Item {
        private final String name;
        private final int cents;
        Item(String name, int cents) { this.name = name; this.cents = cents; }
        public String getName() { return name; }
        public double getPrice() { return cents / 100.0; }
        public boolean isDear() { return cents > 5_000; }
    }

    static final Template LETTER;
    static {
        try {
            LETTER = new Template("letter.ftlh", """
                <#macro row item n><tr class="${(n % 2 == 0)?then('even', 'odd')}"><td>${item.name?upper_case}<td>${item.price?string["0.00"]}</#macro>
                <h1>Dear ${customer?cap_first},</h1>
                <#list items?sort_by("price") as item><@row item item?index/><#if item.dear> <b>${item.name?replace("<", "(")}</b></#if></#list>
                ${items?filter(i -> i.dear)?map(i -> i.name)?join(", ")}
                """, new Configuration(Configuration.VERSION_2_3_34));
        } catch (IOException e) { throw new UncheckedIOException(e); }
    }

    static long run(int seed) throws Exception {
        Random random = new Random(seed);
        long sum = 0;
        for (int i = 0; i < 1_000; i++) {
            List<Item> items = new ArrayList<>();
            for (int n = 0; n < 25; n++) items.add(new Item("part <" + random.nextInt(999), random.nextInt(9_999)));
            StringWriter out = new StringWriter();
            LETTER.process(Map.of("customer", "reader " + i, "items", items), out);
            sum = sum * 31 + out.toString().hashCode();
        }
        return sum;
    }
}
