package io.poolwatch.load;

import io.poolwatch.Counts;
import io.poolwatch.LeaseListener;
import io.poolwatch.Poolwatch;
import io.poolwatch.Report;
import io.poolwatch.WatchedConnectionFactory;
import io.poolwatch.load.StormShapes.Trait;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * One shape on one fresh pool. Each of two threads starts a request, cancels an earlier one that may be the other's,
 * and gives some of the driver's answers. A cancel so comes at any step, and also in the middle of one.
 */
final class StormRound {

    /**
     * What rounds came to.
     *
     * @param cancelled the requests that were cancelled before their end
     * @param loans the connections that the pool handed out
     * @param lost the connections that the pool had out at rest, and those that were reclaimed
     * @param dirty the statements that ran in another request's transaction, and the sessions that were in one at rest
     * @param unaccounted the connections that the pool had out, but that were neither in the ledger nor reported
     * @param invented the connections in the ledger or reported as lost beyond those that the pool had out
     */
    record Tally(
            long cancelled,
            long loans,
            long lost,
            long dirty,
            long leaks,
            long falseLeaks,
            long unaccounted,
            long invented) {

        static final Tally ZERO = new Tally(0, 0, 0, 0, 0, 0, 0, 0);

        String harm() {
            return lost + ", " + dirty + " in " + loans;
        }

        Tally plus(Tally other) {
            return new Tally(
                    cancelled + other.cancelled,
                    loans + other.loans,
                    lost + other.lost,
                    dirty + other.dirty,
                    leaks + other.leaks,
                    falseLeaks + other.falseLeaks,
                    unaccounted + other.unaccounted,
                    invented + other.invented);
        }
    }

    private static final int MAX_REQUESTS = 10_000;
    private static final int IN_FLIGHT = 3;

    /** The finder's clock runs fast, so that it inspects a round many times while the storm blows. */
    private static final int REQUESTS_PER_INSPECTION = 200;

    private static final Duration TICK = Duration.ofMillis(50);

    private final StormDriver driver;
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final AtomicReferenceArray<StormRequest> requests = new AtomicReferenceArray<>(MAX_REQUESTS);
    private final AtomicReferenceArray<StormRequest> inFlight = new AtomicReferenceArray<>(IN_FLIGHT);
    private final AtomicInteger started = new AtomicInteger();
    private final AtomicInteger cancelled = new AtomicInteger();
    private final AtomicInteger leaks = new AtomicInteger();

    private final AtomicLong loans = new AtomicLong();
    private final AtomicLong lastLoanAt = new AtomicLong();
    private final StormShapes.Shape shape;
    private final ConnectionPool pool;
    private final WatchedConnectionFactory watched;
    private final StormShapes shapes;
    private final AtomicLongArray movedAt = new AtomicLongArray(2);

    /** A cure must not need a garbage collection, so the handles are kept from one. */
    private final boolean keepsHandles;

    private final Queue<Connection> handles = new ConcurrentLinkedQueue<>();
    private volatile long lastTickAt = System.nanoTime();

    StormRound(StormShapes.Shape shape, Mode mode, int poolSize, StormDriver.Stalls stalls) {
        this.shape = shape;
        keepsHandles = mode.protects() && !shape.has(Trait.UNSOUND);
        driver = new StormDriver(clock, stalls);
        pool = new ConnectionPool(shape.configure(ConnectionPoolConfiguration.builder(driver))
                .initialSize(poolSize)
                .maxSize(poolSize)
                .postAllocate(connection -> Mono.fromRunnable(() -> {
                    loans.incrementAndGet();
                    lastLoanAt.set(started.get());
                }))
                .build());
        pool.warmup().block();
        watched = mode == Mode.UNWATCHED ? null : watch(mode);
        shapes = new StormShapes(StormRequest.witnessed(watched == null ? pool : watched), driver);
    }

    /** Ends once this many are cancelled, or earlier if the round is full or its pool lends no more. */
    Tally run(long cancels, Executor secondThread) {
        CompletableFuture<Void> second = CompletableFuture.runAsync(() -> blow(1, cancels), secondThread);
        blow(0, cancels);
        second.join();
        IntStream.range(0, IN_FLIGHT).forEach(slot -> replace(slot, null));
        for (int step = 0; step < 50; step++) {
            driver.answerAllBut(0);
            clock.advanceTimeBy(Duration.ofMillis(200));
        }
        Tally tally = tally();
        (watched == null ? pool : watched).dispose();
        clock.dispose();
        return tally;
    }

    private void blow(int thread, long cancels) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        while (cancelled.get() < cancels) {
            int number = started.getAndIncrement();
            if (number >= MAX_REQUESTS || number - lastLoanAt.get() > REQUESTS_PER_INSPECTION) {
                return;
            }
            StormRequest request = new StormRequest(number, cancelled, keepsHandles ? handles::add : handle -> {});
            requests.set(number, request);
            Flux<?> code = Flux.from(shape.code().apply(shapes));
            (watched == null ? code : Poolwatch.scope(Integer.toString(number), code))
                    .doOnRequest(demand -> replace(ThreadLocalRandom.current().nextInt(IN_FLIGHT), request))
                    .subscribe(request);
            driver.answerAllBut(random.nextInt(1, 10));
            movedAt.set(thread, clock.now(TimeUnit.MILLISECONDS));
            if (number % REQUESTS_PER_INSPECTION == 0) {
                tick(1 - thread);
            }
        }
    }

    /** While the other thread stands still, the clock runs no faster than a real one, so no pause is exaggerated. */
    private void tick(int otherThread) {
        long now = System.nanoTime();
        if (movedAt.get(otherThread) == clock.now(TimeUnit.MILLISECONDS) || now - lastTickAt >= TICK.toNanos()) {
            lastTickAt = now;
            clock.advanceTimeBy(TICK);
        }
    }

    private void replace(int slot, StormRequest request) {
        StormRequest earlier = inFlight.getAndSet(slot, request);
        if (earlier != null) {
            earlier.cancel();
        }
    }

    private Tally tally() {
        int out = pool.getMetrics().orElseThrow().acquiredSize();
        long dirty = driver.strayStatements() + driver.sessionsInTransaction();
        if (watched == null) {
            return new Tally(cancelled.get(), loans.get(), out, dirty, 0, 0, 0, 0);
        }
        Counts counts = watched.counts();
        long known = counts.busy()
                + counts.leaked()
                + watched.reports().stream()
                        .filter(report -> report.kind() == Report.Kind.LOST)
                        .mapToLong(Report::count)
                        .sum();
        long falseLeaks = IntStream.range(0, MAX_REQUESTS)
                .mapToObj(requests::get)
                .mapToLong(request -> request == null ? 0 : request.falseAccusations())
                .sum();
        return new Tally(
                cancelled.get(),
                loans.get(),
                out + counts.reclaimed(),
                dirty,
                leaks.get(),
                falseLeaks,
                Math.max(0, out - known),
                Math.max(0, known - out));
    }

    private WatchedConnectionFactory watch(Mode mode) {
        WatchedConnectionFactory factory =
                Poolwatch.watch(pool, mode.options().withScheduler(clock).withStarvedAfter(Duration.ofSeconds(1)));
        factory.addListener(new LeaseListener() {
            @Override
            public void reported(Report report) {
                if (report.kind() == Report.Kind.LEAK) {
                    leaks.incrementAndGet();
                    requests.get(Integer.parseInt(report.lease().scope().orElseThrow()))
                            .accuse(report);
                }
            }
        });
        return factory;
    }
}
