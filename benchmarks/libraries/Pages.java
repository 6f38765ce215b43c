// jsoup: parses, queries and cleans HTML.
// maven: org.jsoup:jsoup:1.24.1
import java.util.Random;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.safety.Safelist;

public class Pages {
    static long run(int seed) {
        Random random = new Random(seed);
        long sum = 0;
        for (int page = 0; page < 25; page++) {
            StringBuilder html = new StringBuilder("<!doctype html><title>Offers</title><body>");
            for (int i = 0; i < 150; i++) {
                html.append("<div class='card c").append(random.nextInt(5)).append("'><h2>Item &amp; ").append(random.nextInt())
                    .append("</h2><p>Some <b>bold <i>and</b> open</i> text<a href=/item/").append(i).append(" onclick=x()>more</a>")
                    .append("<table><tr><td>").append(random.nextInt(900)).append("<td>&euro;</table><script>let a = 1 < 2</script></div>");
            }
            Document document = Jsoup.parse(html.toString(), "https://shop.example/");
            for (Element link : document.select("div.card:not(.c2) > p a[href^=/item]")) sum = sum * 31 + link.absUrl("href").hashCode();
            sum += document.text().hashCode() + Jsoup.clean(document.body().html(), Safelist.relaxed()).hashCode();
        }
        return sum;
    }
}
