// Reactor: sends readings through a pipeline of operators.
// maven: io.projectreactor:reactor-core:3.9.0
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

public class Events {
    record Reading(int sensor, long value) {}

    static long run(int seed) {
        long sum = 0;
        for (int batch = 0; batch < 40; batch++) {
            int salt = seed * 1_000 + batch;
            sum = sum * 31 + Flux.range(0, 10_000)
                .map(i -> new Reading(i % 13, (i * 2_654_435_761L + salt) % 1_000))
                .filter(reading -> reading.value() % 7 != 0)
                .flatMap(reading -> reading.value() % 5 == 0 ? Mono.just(reading).repeat(1) : Mono.fromSupplier(() -> reading))
                .groupBy(Reading::sensor)
                .flatMap(group -> group.map(Reading::value).buffer(16).map(List::hashCode).scan(Integer::sum).distinctUntilChanged().last())
                .zipWith(Flux.range(1, 100), (total, weight) -> (long) total * weight)
                .reduce(0L, Long::sum)
                .block();
        }
        return sum;
    }
}
