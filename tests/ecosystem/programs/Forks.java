// JMH: starts a JVM of its own for each benchmark, and talks to it on loopback.
// maven: org.openjdk.jmh:jmh-core:1.37
// maven: org.openjdk.jmh:jmh-generator-annprocess:1.37
// options: --sun-misc-unsafe-memory-access=allow
package forks;

import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.*;

public class Forks {
    @Benchmark
    public String join() {
        return String.join(",", "salt", "pepper");
    }

    public static void main(String[] args) throws Exception {
        var options = new OptionsBuilder().forks(1).warmupIterations(0).measurementIterations(2).measurementTime(TimeValue.milliseconds(100));
        var result = new Runner(options.verbosity(VerboseMode.SILENT).shouldFailOnError(true).build()).runSingle().getPrimaryResult();
        System.out.println(result.getLabel() + ": " + result.getSampleCount() + " samples, some work: " + (result.getScore() > 0));
    }
}
