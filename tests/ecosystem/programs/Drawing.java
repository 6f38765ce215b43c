// Batik: renders SVG with gradients, filters and text.
// maven: org.apache.xmlgraphics:batik-transcoder:1.20
// maven: org.apache.xmlgraphics:batik-codec:1.20
import java.io.*;
import java.util.Arrays;
import org.apache.batik.transcoder.*;
import org.apache.batik.transcoder.image.PNGTranscoder;

public class Drawing {
    public static void main(String[] args) throws Exception {
        String svg = """
            <svg xmlns="http://www.w3.org/2000/svg" width="300" height="160">
              <radialGradient id="sun"><stop offset="0" stop-color="gold"/><stop offset="1" stop-color="red"/></radialGradient>
              <filter id="soft"><feGaussianBlur stdDeviation="2"/></filter>
              <circle cx="80" cy="80" r="60" fill="url(#sun)" filter="url(#soft)"/>
              <text x="120" y="90" font-size="24" font-family="serif" transform="rotate(-8)">Sunrise</text>
            </svg>""";
        var png = new ByteArrayOutputStream();
        new PNGTranscoder().transcode(new TranscoderInput(new StringReader(svg)), new TranscoderOutput(png));
        System.out.println(png.size() + " bytes, " + Arrays.hashCode(png.toByteArray()));
    }
}
