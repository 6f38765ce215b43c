import java.awt.image.BufferedImage;

/** Needs one of the JDK's native libraries. */
public class Picture {
    public static void main(String[] args) {
        System.out.println(new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB).getWidth());
    }
}
