// PMD: resolves the types of a source against the JDK that java.home names.
// maven: net.sourceforge.pmd:pmd-java:7.29.0
import java.nio.file.*;
import net.sourceforge.pmd.*;

public class Linting {
    public static void main(String[] args) throws Exception {
        Path source = Files.writeString(Path.of("Sloppy.java"), """
            import java.util.*;
            class Sloppy {
                Vector<String> names = new Vector<>();
                boolean has(String name) { int unused = 0; return names.size() == 0 || name == names.get(0); }
            }""");
        var configuration = new PMDConfiguration();
        configuration.setIgnoreIncrementalAnalysis(true);
        configuration.prependAuxClasspath(System.getProperty("java.home") + "/lib/jrt-fs.jar");
        configuration.addRuleSet("rulesets/java/quickstart.xml");
        configuration.addInputPath(source);
        try (var analysis = PmdAnalysis.create(configuration)) {
            var report = analysis.performAnalysisAndCollectReport();
            report.getViolations().forEach(it -> System.out.println(it.getBeginLine() + " " + it.getRule().getName()));
            report.getProcessingErrors().forEach(it -> System.out.println(it.getDetail()));
        }
    }
}
