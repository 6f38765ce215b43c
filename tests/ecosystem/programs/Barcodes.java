// ZXing: writes barcodes as JPEG files, and reads them back.
// maven: com.google.zxing:javase:3.5.4
import com.google.zxing.*;
import com.google.zxing.client.j2se.*;
import com.google.zxing.common.HybridBinarizer;
import java.io.*;
import java.util.List;
import javax.imageio.ImageIO;

public class Barcodes {
    public static void main(String[] args) throws Exception {
        for (var format : List.of(BarcodeFormat.QR_CODE, BarcodeFormat.CODE_128, BarcodeFormat.PDF_417)) {
            var file = new ByteArrayOutputStream();
            MatrixToImageWriter.writeToStream(new MultiFormatWriter().encode("Parcel 4711", format, 400, 200), "jpeg", file);
            var source = new BufferedImageLuminanceSource(ImageIO.read(new ByteArrayInputStream(file.toByteArray())));
            System.out.println(format + " " + file.size() + " " + new MultiFormatReader().decode(new BinaryBitmap(new HybridBinarizer(source))));
        }
    }
}
