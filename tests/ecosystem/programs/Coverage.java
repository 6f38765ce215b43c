// JaCoCo: its agent counts what runs, and its library reports on that.
// maven: org.jacoco:org.jacoco.agent:0.8.16:runtime
// maven: org.jacoco:org.jacoco.core:0.8.16
// options: -javaagent:{org.jacoco.agent}=output=none,includes=Coverage*
import java.io.ByteArrayInputStream;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;

public class Coverage {
    static class Grades {
        static String of(int points) {
            return points < 0 ? "invalid" : points < 50 ? "fail" : switch (points / 10) { case 9, 10 -> "A"; case 8 -> "B"; default -> "C"; };
        }
    }

    public static void main(String[] args) throws Exception {
        long length = 0;
        for (int round = 0; round < 30_000_000; round++) {
            length += Grades.of(round % 80).length();
        }
        var data = new ExecFileLoader();
        data.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        var coverage = new CoverageBuilder();
        new Analyzer(data.getExecutionDataStore(), coverage).analyzeClass(Coverage.class.getResourceAsStream("Coverage$Grades.class"), "Grades");
        coverage.getClasses().forEach(it -> System.out.println(it.getInstructionCounter() + " " + it.getBranchCounter()));
        System.out.println(length);
    }
}
