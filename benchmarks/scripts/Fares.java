// Groovy: prices journeys by rules, with closures, maps and dynamic calls.
// maven: org.apache.groovy:groovy:5.1.3
import groovy.lang.GroovyShell;
import java.util.function.IntToLongFunction;

public class Fares {
    static final IntToLongFunction SCRIPT = (IntToLongFunction) new GroovyShell().evaluate("""
        class Journey { String line; int stops; int age; int hour }
        def rules = [
            { trip, cents -> trip.age < 16 || trip.age > 66 ? cents.intdiv(2) : cents },
            { trip, cents -> trip.hour in 7..9 ? cents + 40 : cents },
            { trip, cents -> Math.min(cents, 650) },
        ]
        return { int seed ->
            def random = new Random(seed)
            def trips = (1..20_000).collect {
                new Journey(line: "L${random.nextInt(12)}", stops: random.nextInt(30), age: random.nextInt(90), hour: random.nextInt(24))
            }
            def takings = trips.groupBy { it.line }.collectEntries { line, some ->
                [line, some.sum { trip -> rules.inject(150 + 25 * trip.stops) { cents, rule -> rule(trip, cents) } }]
            }
            takings.sort().toString().hashCode() as long
        } as java.util.function.IntToLongFunction
        """);

    static long run(int seed) {
        return SCRIPT.applyAsLong(seed);
    }
}
