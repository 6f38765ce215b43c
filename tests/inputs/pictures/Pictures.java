import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.Frame;
import java.awt.GradientPaint;
import java.awt.Graphics2D;
import java.awt.GraphicsEnvironment;
import java.awt.HeadlessException;
import java.awt.RenderingHints;
import java.awt.color.ColorSpace;
import java.awt.font.TextLayout;
import java.awt.geom.AffineTransform;
import java.awt.geom.Ellipse2D;
import java.awt.image.AffineTransformOp;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.ConvolveOp;
import java.awt.image.Kernel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Each line has a hash of every pixel. */
public class Pictures {
    static void show(String what, BufferedImage image) {
        int width = image.getWidth(), height = image.getHeight();
        System.out.println(what + ": " + new Dimension(width, height) + " " + Arrays.hashCode(image.getRGB(0, 0, width, height, null, 0, width)));
    }

    public static void main(String[] args) throws Exception {
        var image = new BufferedImage(160, 90, BufferedImage.TYPE_INT_RGB);
        Graphics2D pen = image.createGraphics();
        pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        pen.setPaint(new GradientPaint(0, 0, Color.WHITE, 160, 90, Color.ORANGE));
        pen.fillRect(0, 0, 160, 90);
        pen.setColor(new Color(0x80_2040c0, true));
        pen.setStroke(new BasicStroke(3.5f));
        pen.draw(new Ellipse2D.Double(10.5, 8, 120, 70));
        show("shapes", image);

        var font = new Font("DejaVu Sans", Font.PLAIN, 18);
        pen.setFont(font);
        pen.drawString("Total 17", 20, 40);
        var layout = new TextLayout("office \u0633\u0644\u0627\u0645", font, pen.getFontRenderContext());
        layout.draw(pen, 20, 65);
        System.out.println(font.getFamily() + " " + layout.getBounds() + " " + pen.getFontMetrics().stringWidth("Total 17"));
        show("text", image);

        show("turned", new AffineTransformOp(AffineTransform.getRotateInstance(0.2), AffineTransformOp.TYPE_BICUBIC).filter(image, null));
        show("blurred", new ConvolveOp(new Kernel(3, 1, new float[] {0.25f, 0.5f, 0.25f})).filter(image, null));
        show("grey", new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null));
        ImageIO.setUseCache(false);
        for (String format : new String[] {"bmp", "gif", "jpeg", "png", "tiff"}) {
            var bytes = new ByteArrayOutputStream();
            ImageIO.write(image, format, bytes);
            show(format, ImageIO.read(new ByteArrayInputStream(bytes.toByteArray())));
        }
        try {
            new Frame();
        } catch (HeadlessException e) {
            System.out.println("no windows: " + GraphicsEnvironment.isHeadless());
        }
    }
}
