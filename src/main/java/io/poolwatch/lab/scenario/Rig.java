package io.poolwatch.lab.scenario;

import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseListener;
import io.poolwatch.Poolwatch;
import io.poolwatch.Report;
import io.poolwatch.WatchOptions;
import io.poolwatch.WatchedConnectionFactory;
import io.poolwatch.lab.db.Database;
import io.poolwatch.lab.db.LabPool;
import io.poolwatch.lab.db.PhysicalConnections;
import io.poolwatch.lab.db.SpareLoop;
import io.poolwatch.lab.input.Inputs;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/**
 * What one run of a scenario works with. It remembers all that it opens and closes it at the end, and it collects what
 * the finder says. The only tables are temporary ones, which go with their connection even after a crash.
 */
public final class Rig implements LeaseListener {

    /** A tenth of the finder's default, so that a scenario is over in seconds. */
    private static final WatchOptions FINDER = LabPool.OBSERVING.withStarvedAfter(Duration.ofMillis(500));

    private static final Duration FINDERS_ROUND = Duration.ofMillis(50);

    final Database database;
    final Inputs inputs;

    /** How many connections it may open. */
    final int allowance;

    private final PhysicalConnections connections;
    private final List<Mono<Void>> closers = new ArrayList<>();
    private final Map<Report.Kind, Report> firstReports = new EnumMap<>(Report.Kind.class);
    private final Set<Scheduler> workers = ConcurrentHashMap.newKeySet();
    private final Sinks.Empty<Void> starved = Sinks.empty();
    private volatile @Nullable Diagnosis diagnosis;
    private boolean closed;

    Rig(Database database, Inputs inputs, int allowance) {
        this.database = database;
        this.inputs = inputs;
        this.allowance = allowance;
        this.connections = database.connections();
        workers.add(connections.worker());
    }

    @Override
    public void reported(Report report) {
        synchronized (this) {
            firstReports.putIfAbsent(report.kind(), report);
        }
        if (report.diagnosis() != null && diagnosis == null) {
            diagnosis = report.diagnosis();
            starved.tryEmitEmpty();
        }
    }

    Mono<LabPool> pool(int size) {
        return pool(size, UnaryOperator.identity());
    }

    /** A pool with all its connections open, unless the settings say otherwise. */
    Mono<LabPool> pool(int size, UnaryOperator<ConnectionPoolConfiguration.Builder> settings) {
        return pool(size, FINDER, settings);
    }

    /** A pool whose finder has other options than the usual. */
    Mono<LabPool> poolWith(int size, UnaryOperator<WatchOptions> options) {
        return pool(size, options.apply(FINDER), UnaryOperator.identity());
    }

    /** A pool whose finder asks the database, which takes one more connection. */
    Mono<LabPool> askingPool(int size, UnaryOperator<ConnectionPoolConfiguration.Builder> settings) {
        return pool(size, FINDER.withAskDatabase(true), settings);
    }

    private Mono<LabPool> pool(
            int size, WatchOptions finder, UnaryOperator<ConnectionPoolConfiguration.Builder> settings) {
        return Mono.defer(() -> {
            LabPool pool = new LabPool(database, size, finder, builder -> settings.apply(builder.initialSize(size)));
            return open(pool, pool.close());
        });
    }

    /** A pool on a loop that the scenario may block. The loop is released first, since closing needs it. */
    Mono<LabPool> pool(int size, SpareLoop loop) {
        return Mono.defer(() -> {
            LabPool pool = new LabPool(
                    database, database.connections(loop), size, FINDER, builder -> builder.initialSize(size));
            return open(pool, loop.vacate().then(pool.close()));
        });
    }

    /** Connections outside any pool. */
    PhysicalConnections connections() {
        return connections;
    }

    WatchedConnectionFactory watch(ConnectionFactory factory) {
        WatchedConnectionFactory watched =
                Poolwatch.watch(factory, FINDER.withScheduler(worker()).withLogging(false));
        keep(watched, watched.close());
        return watched;
    }

    /** Asks the finder about a factory at which nobody waits, so that it has no cause to speak up by itself. */
    void consult(WatchedConnectionFactory factory) {
        diagnosis = factory.diagnose();
    }

    Scheduler worker() {
        return connections.worker();
    }

    /** Stands for a call to another service. */
    Mono<Void> remoteCall(Duration time) {
        return Mono.delay(time, worker()).then();
    }

    /** Judges when the work has finished (true), or when the finder gives a diagnosis, while the work still hangs. */
    Mono<Observation> judge(Mono<?> work, Function<Boolean, Observation> judge) {
        return Mono.firstWithSignal(
                work.then(Mono.fromSupplier(() -> judge.apply(true))),
                starved.asMono().then(Mono.fromSupplier(() -> judge.apply(false))));
    }

    /** The same request at a steady rate, whether or not earlier ones have finished. */
    <T> Flux<T> arrivals(int count, int perSecond, IntFunction<Mono<T>> request) {
        return Flux.range(0, count)
                .flatMap(
                        i -> remoteCall(Duration.ofSeconds(i).dividedBy(perSecond))
                                .then(Mono.defer(() -> request.apply(i))),
                        count);
    }

    /**
     * The finder reports within two rounds, or three if one is late. Timers on its own worker come after those, however
     * busy the machine is.
     */
    Mono<Void> hearTheFinderOut() {
        return Flux.fromIterable(workers)
                .flatMap(worker -> Mono.delay(FINDERS_ROUND, worker).repeat(3))
                .then();
    }

    @Nullable
    Diagnosis diagnosis() {
        return diagnosis;
    }

    /** The first of each kind, whether or not it was withdrawn later. */
    synchronized List<Report> reports() {
        return List.copyOf(firstReports.values());
    }

    Mono<Void> close() {
        return Flux.defer(() -> Flux.fromIterable(seal()))
                .concatMap(Function.identity())
                .then(connections.close());
    }

    private Mono<LabPool> open(LabPool pool, Mono<Void> close) {
        workers.add(pool.worker());
        return keep(pool.factory(), close) ? pool.warmUp().thenReturn(pool) : Mono.empty();
    }

    private synchronized boolean keep(WatchedConnectionFactory watcher, Mono<Void> close) {
        if (closed) {
            close.subscribe();
            return false;
        }
        watcher.addListener(this);

        return closers.add(close);
    }

    private synchronized List<Mono<Void>> seal() {
        closed = true;
        return List.copyOf(closers);
    }
}
