package io.poolwatch.lab.scenario;

import io.poolwatch.LeaseInfo;
import io.poolwatch.Poolwatch;
import io.poolwatch.Snapshot;
import io.poolwatch.lab.db.Dialect;
import io.poolwatch.lab.db.LabPool;
import io.r2dbc.spi.ConnectionFactory;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The trial of the four leaks: as many requests as the pool has connections, and then one more that only borrows. */
final class LeakTrial {

    private static final int POOL = 2;
    private static final int MAX_COLLECTIONS = 10;

    private LeakTrial() {}

    static Mono<Observation> run(Rig rig, Function<ConnectionFactory, Mono<?>> request) {
        return rig.pool(POOL)
                .flatMap(pool -> Flux.range(0, POOL)
                        .concatMap(i -> Poolwatch.scope("request", request.apply(pool.factory()))
                                .onErrorComplete(LeakTrial::isExpected))
                        .then(collectSuspects(pool))
                        .then(rig.judge(Queries.on(pool, Queries::one), served -> judge(pool, served))));
    }

    /**
     * After a request that succeeded, only a garbage collection proves a leak. A service would wait for one to come. It
     * may take several, since a concurrent collector spares what the finder looks at meanwhile.
     */
    private static Mono<Void> collectSuspects(LabPool pool) {
        return Mono.<Void>fromRunnable(() -> {
                    for (int i = 0; i < MAX_COLLECTIONS && hasSuspects(pool); i++) {
                        System.gc();
                    }
                })
                .subscribeOn(Schedulers.boundedElastic());
    }

    private static boolean hasSuspects(LabPool pool) {
        return pool.factory().snapshot().leases().stream()
                .anyMatch(lease -> !lease.leaked()
                        && lease.scopeEnding().filter("completed"::equals).isPresent());
    }

    private static boolean isExpected(Throwable error) {
        return error instanceof TimeoutException || Dialect.isPlannedFailure(error);
    }

    private static Observation judge(LabPool pool, boolean served) {
        Snapshot snapshot = pool.factory().snapshot();
        int leaked = snapshot.counts().leaked();
        String next = served ? "the next caller was served" : "the next caller hung";
        Observation seen = Observation.of(
                        served && leaked == 0,
                        "After %d requests, %d of %d connections had leaked, and %s."
                                .formatted(POOL, leaked, POOL, next))
                .with("pool_size", POOL)
                .with("leaked", leaked)
                .with("idle_by_the_pools_count", pool.metrics().idleSize())
                .with("next_caller_served", served);
        return snapshot.leases().stream()
                .findFirst()
                .flatMap(LeaseInfo::site)
                .map(site -> seen.with("leaked_at", site))
                .orElse(seen);
    }
}
