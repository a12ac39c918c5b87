package io.poolwatch.internal.diagnose;

import static io.poolwatch.internal.diagnose.Sketch.ms;

import io.poolwatch.Counts;
import io.poolwatch.Diagnosis;
import io.poolwatch.Usage;
import io.poolwatch.internal.facts.DatabaseAnswer;
import io.poolwatch.internal.facts.DatabaseFacts;
import io.poolwatch.internal.facts.Failures;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.PoolOptions;
import io.poolwatch.internal.facts.RecentPast;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.Twins;
import io.poolwatch.internal.facts.Unlent;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.facts.Waiter;
import io.poolwatch.internal.upstream.KnownFaults;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A pool of four as the causes see it, put together holder by holder. Its patience is five seconds. */
final class Scene {

    static final long PATIENCE = ms(5000);
    static final Origins JOOQ = Origins.UNKNOWN.withConsumer("org.jooq.Query");

    static final Setup OLD_JOOQ = new Setup(PoolOptions.UNKNOWN, Setup.Protection.OFF, KnownFaults.of("3.19.10"));
    private static final int SIZE = 4;

    private record Seen(Sketch lease, long since, WaitState state, Holder.Obstacle obstacle, long stillMillis) {}

    private record Asked(long scope, long at) {}

    private final List<Asked> asked = new ArrayList<>();
    private long now;

    /** When the newest caller who was served had asked. */
    long newestServedAsk;

    String lastFailure = "";
    final Map<WaitState, Integer> sightings = new EnumMap<>(WaitState.class);
    final Map<WaitState, Holder> examples = new EnumMap<>(WaitState.class);
    private final List<Seen> seen = new ArrayList<>();
    Setup setup = OLD_JOOQ;
    DatabaseFacts database = DatabaseFacts.NONE;
    Failures failures;
    Twins twins = Twins.NONE;
    List<PoolCounts> pools = List.of();
    Unlent unlent = new Unlent(0, 0, Optional.empty(), List.of());
    Usage usage = new Usage(0, 0, 0, 0, 0, 0, 0);
    int busyJustNow;

    Sketch add(Sketch lease, WaitState state, Holder.Obstacle obstacle, long stillMillis) {
        seen.add(new Seen(lease, now, state, obstacle, stillMillis));
        return lease;
    }

    Sketch add(Sketch lease) {
        return add(lease, WaitState.NOTHING, null, 0);
    }

    void add(int count, WaitState state, Holder.Obstacle obstacle, long stillMillis) {
        IntStream.range(0, count).forEach(i -> add(Sketch.owned(), state, obstacle, stillMillis));
    }

    /** Fills the pool with holders that have just come, and say nothing. */
    void fill() {
        while (seen.size() < 4) {
            add(Sketch.ownerless());
        }
    }

    Sketch running(String sql, long stillMillis) {
        return add(Sketch.owned().running(sql), WaitState.DATABASE, null, stillMillis);
    }

    void ask(int callers) {
        IntStream.range(0, callers).forEach(i -> askIn(Waiter.NO_SCOPE));
    }

    void askIn(long scope) {
        asked.add(new Asked(scope, now));
    }

    void pass(long millis) {
        now += ms(millis);
    }

    /** The database gives this answer about the holders as they are now. */
    void answer(DatabaseAnswer answer) {
        database = new DatabaseFacts(answer, view().holders(), 0);
    }

    PoolFacts view() {
        List<Holder> holders = seen.stream()
                .map(it -> new Holder(
                        it.lease().facts(now - it.since()),
                        it.state(),
                        it.obstacle(),
                        ms(it.stillMillis()),
                        it.lease().driver))
                .toList();
        List<Waiter> waiters = asked.stream()
                .map(it -> new Waiter(it.scope(), now - it.at(), newestServedAsk - it.at(), null))
                .toList();
        int out = holders.size();
        int leaked = (int) holders.stream().filter(it -> it.lease().leaked()).count();
        int waiting = Math.max(0, waiters.size() - Math.max(0, SIZE - out));
        return new PoolFacts(
                new Counts(SIZE, out - leaked, leaked, waiting, waiting, out, 0, 0, 0),
                out,
                lastFailure,
                holders,
                waiters,
                new RecentPast(usage, sightings, examples, busyJustNow),
                pools,
                unlent,
                PATIENCE,
                setup,
                database,
                Optional.ofNullable(failures),
                twins);
    }

    Holder holder(int index) {
        return view().holders().get(index);
    }

    boolean shows(Cause cause) {
        return cause.ofPool(view()).isPresent();
    }

    Verdict verdict() {
        return Causes.ofPool(view());
    }

    Verdict verdictOf(int holder) {
        return Causes.ofHolder(holder(holder), view());
    }

    Optional<Diagnosis> stuck(int holder) {
        return Causes.ifStuck(holder(holder), view()).map(Verdict::diagnosis);
    }

    static List<String> leads(Verdict verdict) {
        return verdict.leads().stream()
                .map(lead -> lead.name() + ": " + lead.text())
                .toList();
    }

    static boolean isHedged(Verdict verdict) {
        return verdict.sentence().startsWith(verdict.diagnosis().title() + ": likely, ");
    }
}
