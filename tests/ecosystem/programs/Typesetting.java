// Apache FOP: sets pages from XSL-FO, as a picture and as PDF.
// maven: org.apache.xmlgraphics:fop:2.12
import java.io.*;
import java.util.*;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.sax.SAXResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.fop.apps.*;

public class Typesetting {
    public static void main(String[] args) throws Exception {
        String document = """
            <root xmlns="http://www.w3.org/1999/XSL/Format">
              <layout-master-set><simple-page-master master-name="A6" page-width="105mm" page-height="148mm" margin="1cm">
                <region-body/></simple-page-master></layout-master-set>
              <page-sequence master-reference="A6"><flow flow-name="xsl-region-body">%s</flow></page-sequence>
            </root>""".formatted("<block text-align='justify' border='1pt solid blue'>A line that is long enough to be broken in two.</block>".repeat(30));
        FopFactory factory = FopFactory.newInstance(new File(".").toURI());
        for (String type : List.of(MimeConstants.MIME_TIFF, MimeConstants.MIME_PDF)) {
            var out = new ByteArrayOutputStream();
            Fop fop = factory.newFop(type, out);
            TransformerFactory.newInstance().newTransformer().transform(new StreamSource(new StringReader(document)), new SAXResult(fop.getDefaultHandler()));
            // A PDF file has the time in it.
            System.out.println(type + ": " + fop.getResults().getPageCount() + " pages" + (type.endsWith("pdf") ? "" : ", " + Arrays.hashCode(out.toByteArray())));
        }
    }
}
