// Lucene: indexes documents and searches them.
// maven: org.apache.lucene:lucene-core:9.12.3
// maven: org.apache.lucene:lucene-queryparser:9.12.3
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;

public class Catalogue {
    static String word(Random random) {
        return "w" + Integer.toString((int) Math.abs(random.nextGaussian() * random.nextInt(3_000)), 36);
    }

    static long run(int seed) throws Exception {
        Random random = new Random(seed);
        long sum = 0;
        try (var directory = new ByteBuffersDirectory(); var analyzer = new StandardAnalyzer()) {
            try (var writer = new IndexWriter(directory, new IndexWriterConfig(analyzer).setMergeScheduler(new SerialMergeScheduler()))) {
                for (int id = 0; id < 3_000; id++) {
                    StringBuilder text = new StringBuilder();
                    for (int n = 0; n < 50; n++) text.append(word(random)).append(' ');
                    Document document = new Document();
                    document.add(new TextField("text", text.toString(), Field.Store.YES));
                    document.add(new IntPoint("year", 1990 + random.nextInt(35)));
                    writer.addDocument(document);
                }
            }
            try (var reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                QueryParser parser = new QueryParser("text", analyzer);
                for (int i = 0; i < 400; i++) {
                    Query query = parser.parse("(%s OR %s) -%s \"%s %s\"~4 %s*".formatted(
                        word(random), word(random), word(random), word(random), word(random), word(random)));
                    for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) sum = sum * 31 + hit.doc;
                    sum += searcher.count(IntPoint.newRangeQuery("year", 1995, 1995 + i % 20));
                }
            }
        }
        return sum;
    }
}
