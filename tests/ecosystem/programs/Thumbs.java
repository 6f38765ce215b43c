// Thumbnailator, with TwelveMonkeys' plug-in for ImageIO in place of the JDK's reader.
// maven: net.coobird:thumbnailator:0.4.21
// maven: com.twelvemonkeys.imageio:imageio-jpeg:3.15.0
import java.awt.image.BufferedImage;
import java.io.*;
import java.util.Arrays;
import javax.imageio.ImageIO;
import net.coobird.thumbnailator.Thumbnails;

public class Thumbs {
    public static void main(String[] args) throws Exception {
        var photo = new BufferedImage(1200, 800, BufferedImage.TYPE_3BYTE_BGR);
        for (int at = 0; at < 1200 * 800; at++) {
            photo.setRGB(at % 1200, at / 1200, at / 7 ^ at % 1200 << 9);
        }
        ByteArrayOutputStream large = new ByteArrayOutputStream(), small = new ByteArrayOutputStream();
        ImageIO.write(photo, "jpeg", large);
        Thumbnails.of(new ByteArrayInputStream(large.toByteArray())).size(160, 160).rotate(90).outputQuality(0.8).toOutputStream(small);
        System.out.println(ImageIO.getImageReadersByFormatName("jpeg").next().getClass() + " " + Arrays.hashCode(small.toByteArray()));
    }
}
