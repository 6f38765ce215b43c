// JFreeChart: draws a chart, with Swing's look and feel for its colours.
// maven: org.jfree:jfreechart:1.5.6
import java.util.Arrays;
import org.jfree.chart.*;
import org.jfree.data.category.DefaultCategoryDataset;

public class Charts {
    public static void main(String[] args) throws Exception {
        var sales = new DefaultCategoryDataset();
        for (int month = 1; month <= 12; month++) {
            sales.addValue(month * month % 17, "north", "M" + month);
            sales.addValue(month * 5 % 13, "south", "M" + month);
        }
        byte[] png = ChartUtils.encodeAsPNG(ChartFactory.createBarChart("Sales", "Month", "Tonnes", sales).createBufferedImage(640, 400));
        System.out.println(png.length + " bytes, " + Arrays.hashCode(png));
    }
}
