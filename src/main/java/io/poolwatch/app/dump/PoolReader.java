package io.poolwatch.app.dump;

import io.poolwatch.Counts;
import io.poolwatch.Evidence;
import io.poolwatch.Usage;
import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.facts.Blockage;
import io.poolwatch.internal.facts.DatabaseFacts;
import io.poolwatch.internal.facts.DriverState;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.RecentPast;
import io.poolwatch.internal.facts.ScopeFacts;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.Twins;
import io.poolwatch.internal.facts.Unlent;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.facts.Waiter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the facts of one pool. A dump is one instant, so all that it knows of time comes from a few timestamps. */
final class PoolReader {

    /** A fifth of this is how long callers must have waited for a pool to count as in trouble. */
    static final long PATIENCE = Duration.ofMillis(2500).toNanos();

    /** Past this many, a waiter is told apart only if it leads to a holder that no earlier one does. */
    private static final int MAX_WAITERS_READ = 1000;

    /** The search for those ends after so many subscribers, which is some thousand requests. */
    private static final int MAX_LINKS = 200_000;

    private final Heap heap;
    private final Threads threads;
    private final Census census;
    private final Reachability reachability;
    private final Census.Pool pool;
    private final List<Census.Pool> layers;
    private final List<Object> queued;

    /** The instant of the dump, in the pool's milliseconds. */
    private final long now;

    /** When the oldest waiter asked or, with none, when the pool was last touched. */
    private final long asked;

    private final boolean hasRoom;

    private long lastId;

    /** The JVM is known to have run until {@code stoppedAt}, in milliseconds since the epoch. */
    PoolReader(Heap heap, Threads threads, Census census, Reachability reachability, Census.Pool pool, long stoppedAt) {
        this.heap = heap;
        this.threads = threads;
        this.census = census;
        this.reachability = reachability;
        this.pool = pool;
        layers = Stream.iterate(
                        pool, Objects::nonNull, outer -> census.inside(outer).orElse(null))
                .limit(census.pools().size())
                .toList();
        // A caller for whom an outer pool has room waits in the inner one's queue.
        queued =
                layers.stream().flatMap(layer -> census.waiters(layer).stream()).toList();
        long touched = heap.number(pool.queue(), "lastInteractionTimestamp");
        now = Math.max(stoppedAt, touched);
        asked = queued.stream().mapToLong(this::askedAt).min().orElse(touched);
        PoolCounts counts = census.counts(pool);
        hasRoom = queued.isEmpty() && counts.lent() < counts.size();
    }

    PoolFacts read(Setup setup, Twins twins) {
        List<Borrow> lent = census.handles(pool).stream().map(this::borrowOf).toList();
        Map<Object, Borrow> known = new LinkedHashMap<>();
        boolean allKnown = readWaiters(lent, known);
        Holders states = new Holders(heap, threads, List.copyOf(known.values()), allKnown);
        List<Waiter> waiters = new ArrayList<>();
        List<Holder> holders = new ArrayList<>();
        for (int i = 0; i < lent.size(); i++) {
            Borrow borrow = lent.get(i);
            Pipeline pipeline = borrow.pipeline();
            if (pipeline == null
                    && reachability.isUnreachable(census.handles(pool).get(i))) {
                holders.add(leak(borrow));
            } else if (pipeline != null
                    && !borrow.managed()
                    && pipeline.isValidation()
                    && borrow.ageNanos() > RecentPast.JUST_NOW.toNanos()) {
                waiters.add(waiter(borrow, borrow.ageNanos()));
            } else {
                holders.add(states.of(borrow, census.handles(pool).get(i)));
            }
        }
        holders.addAll(collected());
        holders.sort(Comparator.comparingLong(holder -> -holder.lease().ageNanos()));
        queued.forEach(waiter -> waiters.add(waiter(known.get(waiter), waited(waiter))));
        // The pool hands a connection over on its own event loop, so behind a blocked one a caller waits in no queue.
        census.inTransit(pool).stream()
                .filter(connection -> blockageOf(connection).isPresent())
                .limit(Math.max(0, census.counts(pool).lent() - lent.size()))
                .forEach(connection -> waiters.add(waiter(null, 0)));
        waiters.sort(Comparator.comparingLong(waiter -> -waiter.waitedNanos()));
        return facts(holders, waiters, setup, twins);
    }

    private PoolFacts facts(List<Holder> holders, List<Waiter> waiters, Setup setup, Twins twins) {
        List<PoolCounts> counts = layers.stream().map(census::counts).toList();
        PoolCounts own = counts.get(0);
        int leaked =
                (int) holders.stream().filter(holder -> holder.lease().leaked()).count();

        Optional<Blockage> blockage = Stream.of(census.idle(pool), census.handles(pool), census.inTransit(pool))
                .flatMap(Collection::stream)
                .flatMap(connection -> blockageOf(connection).stream())
                .findFirst();
        return new PoolFacts(
                new Counts(own.size(), holders.size() - leaked, leaked, waiters.size(), waiters.size(), 0, 0, 0, 0),
                // No watcher can have missed a borrow, so all that is lent is accounted for, but what is in handover.
                Math.max(holders.size(), own.lent() - Math.max(0, waiters.size() - own.pending())),
                "",
                holders,
                waiters,
                recentPast(own),
                counts,
                new Unlent(0, 0, blockage, List.of()),
                PATIENCE,
                setup,
                DatabaseFacts.NONE,
                Optional.empty(),
                twins);
    }

    /** While callers queue, a connection that has just come back is in use, even before the next of them has it. */
    private RecentPast recentPast(PoolCounts counts) {
        boolean wanted = counts.pending() > 0;
        Stream<Object> held = census.handles(pool).stream().map(handle -> heap.require(handle, "connection"));
        Stream<Object> between =
                wanted ? Stream.concat(census.idle(pool).stream(), census.inTransit(pool).stream()) : Stream.empty();
        int turnedOver = (int) Stream.concat(held, between)
                .filter(connection -> now - census.releasedAt(pool, connection) <= RecentPast.JUST_NOW.toMillis())
                .count();
        return new RecentPast(new Usage(0, 0, 0, turnedOver, 0, 0, 0), Map.of(), Map.of(), wanted ? turnedOver : 0);
    }

    private Optional<Blockage> blockageOf(Object connection) {
        return threads.blockage(Wire.of(heap, threads, connection).loop());
    }

    private Borrow borrowOf(Object handle) {
        Wire wire = Wire.of(heap, threads, handle);
        // A transaction's usingWhen lies outside those of its statements, and so has the shortest chain.
        Optional<Pipeline> owner = census.owners(handle).stream()
                .map(using -> new Pipeline(heap, new Link(heap, using)))
                .min(Comparator.comparingInt(it -> it.links().size()));
        Pipeline pipeline = owner.or(() -> wire.exchanges().stream()
                        .map(exchange -> new Pipeline(heap, exchange.reader()))
                        .filter(it -> !it.isGivenUp())
                        .findFirst())
                .orElse(null);
        return new Borrow(++lastId, pipeline, owner.isPresent(), wire, age(handle, pipeline));
    }

    /** Fills the map, oldest first. False if it stopped among those who were there when the hang began. */
    private boolean readWaiters(List<Borrow> lent, Map<Object, Borrow> known) {
        Set<Object> belowHolders = lent.stream()
                .flatMap(borrow -> Stream.ofNullable(borrow.pipeline()))
                .flatMap(pipeline -> pipeline.links().stream())
                .map(Link::node)
                .collect(Collectors.toSet());
        Set<Object> seen = new HashSet<>();
        for (Object waiter : queued) {
            if (seen.size() > MAX_LINKS) {
                return waited(queued.get(0)) - waited(waiter) >= PATIENCE;
            }
            List<Object> fresh = new Link(heap, waiter)
                    .stream().map(Link::node).takeWhile(seen::add).toList();
            if (known.size() < MAX_WAITERS_READ || fresh.stream().anyMatch(belowHolders::contains)) {
                known.put(
                        waiter,
                        new Borrow(
                                ++lastId,
                                new Pipeline(heap, new Link(heap, waiter)),
                                false,
                                Borrow.NO_WIRE,
                                waited(waiter)));
            }
        }
        return true;
    }

    private List<Holder> collected() {
        int collected = census.collected(pool, reachability);
        List<Object> sockets = collected == 0 ? List.of() : census.orphanedClients(reachability);
        // With any other number of them, some of these sockets are not this pool's.
        return IntStream.range(0, collected)
                .mapToObj(i -> leak(new Borrow(
                        ++lastId,
                        null,
                        false,
                        sockets.size() == collected ? Wire.of(heap, threads, sockets.get(i)) : Borrow.NO_WIRE,
                        0)))
                .toList();
    }

    private static Waiter waiter(@Nullable Borrow known, long waited) {
        LeaseFacts borrow = known == null ? null : known.facts(LeaseState.WAITING, WaitState.NOTHING, null, null, null);
        ScopeFacts scope = borrow == null ? null : borrow.scope();
        return new Waiter(scope == null ? Waiter.NO_SCOPE : scope.id(), waited, -1, borrow);
    }

    private static Holder leak(Borrow borrow) {
        return new Holder(
                borrow.facts(LeaseState.OUT, WaitState.NOTHING, null, null, Evidence.UNREACHABLE),
                WaitState.NOTHING,
                null,
                0,
                DriverState.ofSession(borrow.wire().sessionId()));
    }

    /**
     * The pool does not note when it lends. It was after the connection last came back, and the borrower had asked by
     * the time that the oldest waiter did, or that the pool was last touched, or soon after its own request came.
     */
    private long age(Object handle, @Nullable Pipeline pipeline) {
        long requested = Optional.ofNullable(pipeline)
                .flatMap(Pipeline::requestedAt)
                .map(Instant::toEpochMilli)
                .orElse(asked);
        long free = Math.max(
                heap.number(handle, "ref", "releaseTimestamp"), heap.number(handle, "ref", "creationTimestamp"));
        return TimeUnit.MILLISECONDS.toNanos(Math.max(
                0, now - Math.max(free, hasRoom ? asked : Math.min(asked, requested))));
    }

    private long waited(Object waiter) {
        return TimeUnit.MILLISECONDS.toNanos(Math.max(0, now - askedAt(waiter)));
    }

    /** The pool notes this only if it expects the caller to wait. */
    private long askedAt(Object waiter) {
        long noted = (Long) heap.require(waiter, "pendingAcquireStart");
        return noted > 0 ? noted : now;
    }
}
