package io.poolwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.LeaseInfo;
import io.poolwatch.Loss;
import io.poolwatch.Poolwatch;
import io.poolwatch.ReclaimedException;
import io.poolwatch.Report;
import io.poolwatch.WatchOptions;
import io.poolwatch.testing.Eventually;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcRollbackException;
import io.r2dbc.spi.R2dbcTimeoutException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs generated pipelines side by side on PostgreSQL, and lists how the four promises were broken. */
public final class Trial {

    private static final int AT_ONCE = 12;
    private static final Duration LIMIT = Duration.ofSeconds(10);

    /** What the runs came to. A fault names its promise and its seed. */
    public record Outcome(long cancelled, long acknowledged, Map<Loss, Long> rescues, List<String> faults) {}

    private final Service service;
    private final int size;
    private final Map<Integer, Generator> requests = new ConcurrentHashMap<>();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private final AtomicLong cancelled = new AtomicLong();

    private Trial(Service service, int size) {
        this.service = service;
        this.size = size;
    }

    /** Each request's number is its seed. With {@code queueing}, the pool is smaller than the number of callers. */
    public static Outcome run(WatchOptions options, int firstSeed, int count, boolean queueing) {
        int size = queueing ? 4 : AT_ONCE * Generator.MAX_CONNECTIONS;
        try (Service service = new Service(Backend.POSTGRESQL, size, options)) {
            Trial trial = new Trial(service, size);
            Flux.range(firstSeed, count)
                    .takeWhile(seed -> trial.faults.isEmpty())
                    .flatMap(seed -> trial.request(seed, queueing), AT_ONCE)
                    .blockLast();
            return trial.judge();
        }
    }

    private Mono<Void> request(int seed, boolean flat) {
        Generator generator = new Generator(service, seed, seed);
        requests.put(seed, generator);
        Mono<Void> request = Poolwatch.scope(Integer.toString(seed), generator.pipeline(flat))
                .doOnCancel(cancelled::incrementAndGet)
                .onErrorResume(error -> Mono.fromRunnable(() -> failed(seed, error)));
        Duration patience = generator.patience();
        return patience != null
                ? request.timeout(patience, Mono.empty())
                : request.timeout(LIMIT, Mono.fromRunnable(() -> fault(3, seed, "it never ended")));
    }

    /** Where Spring is confused it fails by itself, so there only an error of ours counts. */
    private void failed(int seed, Throwable error) {
        for (Throwable each : Exceptions.unwrapMultiple(error)) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(each);
            boolean ours = cause instanceof ReclaimedException
                    || cause instanceof R2dbcRollbackException
                    || cause instanceof R2dbcTimeoutException;
            boolean planned = cause == Generator.PLANNED || cause instanceof TimeoutException;
            boolean savesAWrite = requests.get(seed).writesAfterATimeout && isRefusedWrite(cause);
            if ((ours && !savesAWrite) || !(planned || requests.get(seed).confusesSpring)) {
                fault(3, seed, "it failed with " + cause);
            }
        }
    }

    /** Promise 3 has this one exception. */
    private static boolean isRefusedWrite(Throwable cause) {
        return String.valueOf(cause.getMessage()).startsWith("Spring sent this statement to an inner transaction");
    }

    private Outcome judge() {
        Witness witness = service.witness;
        try {
            askForAllIfAnOwnerIsUnknown();
            Eventually.holds(() -> assertThat(List.of((long) service.lent(), witness.sessionsInTransaction()))
                    .containsOnly(0L));
        } catch (ConditionTimeoutException stillOut) {
            faults.add("promise 4: " + service.lent() + " lent and " + witness.sessionsInTransaction()
                    + " in a transaction");
            Optional.ofNullable(service.watched)
                    .ifPresent(watched -> watched.snapshot().leases().forEach(lease -> fault(lease, lease.toString())));
        }
        if (witness.sessions() > size) {
            faults.add("promise 4: " + witness.sessions() + " sessions for a pool of " + size);
        }
        service.reports.stream()
                .filter(report -> report.kind() == Report.Kind.LEAK)
                .forEach(report -> fault(report.lease(), report.message()));
        witness.numbers("SELECT min(request) FROM written GROUP BY tx HAVING count(DISTINCT request) > 1")
                .forEach(seed -> fault(1, seed.intValue(), "another request wrote in its transaction"));
        long acknowledged = judgeRows();
        return new Outcome(
                cancelled.get(),
                acknowledged,
                service.watched == null ? Map.of() : service.watched.rescues(),
                List.copyOf(faults));
    }

    /**
     * With no scope, nothing says that a borrower who went on after next() has failed. Its transaction is left alone until
     * another caller needs the connection, so here is that caller.
     */
    private void askForAllIfAnOwnerIsUnknown() {
        if (service.watched != null
                && service.watched.snapshot().leases().stream()
                        .anyMatch(lease -> lease.scope().isEmpty())) {
            Flux.range(0, size)
                    .flatMap(i -> service.create().hide(), size)
                    .collectList()
                    .flatMapMany(Flux::fromIterable)
                    .flatMap(Connection::close)
                    .blockLast(LIMIT);
        }
    }

    private long judgeRows() {
        String parts = "SELECT request * 100::bigint + part FROM written GROUP BY request, part";
        Set<Long> written = new HashSet<>(service.witness.numbers(parts));
        Set<Long> halves = new HashSet<>(service.witness.numbers(parts + " HAVING count(*) = 1"));
        Set<Long> split =
                new HashSet<>(service.witness.numbers(parts + " HAVING count(*) <> 2 OR count(DISTINCT tx) > 1"));
        requests.forEach((seed, request) -> {
            request.acknowledged.stream()
                    .filter(part -> !written.contains(seed * 100L + part)
                            || (request.atomic.contains(part) && halves.contains(seed * 100L + part)))
                    .forEach(part -> fault(2, seed, "part " + part + " was acknowledged and is lost"));
            request.atomic.stream()
                    .filter(part -> split.contains(seed * 100L + part) && !request.confusesSpring)
                    .forEach(part -> fault(2, seed, "part " + part + " is split, with the reports " + kindsOf(seed)));
        });
        return requests.values().stream()
                .mapToLong(request -> request.acknowledged.size())
                .sum();
    }

    private List<Report.Kind> kindsOf(int seed) {
        return service.reports.stream()
                .filter(report ->
                        report.lease() != null && report.lease().scope().equals(Optional.of("" + seed)))
                .map(Report::kind)
                .toList();
    }

    /** Behind a cache() whose subscribers have all left, a borrow has no scope. */
    private void fault(LeaseInfo lease, String what) {
        lease.scope()
                .ifPresentOrElse(
                        seed -> fault(4, Integer.parseInt(seed), what), () -> faults.add("promise 4: " + what));
    }

    private void fault(int promise, int seed, String what) {
        faults.add("promise " + promise + ", seed " + seed + " (" + requests.get(seed).description + "): " + what);
    }
}
