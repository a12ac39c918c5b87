package io.poolwatch.internal.live.inspect;

import io.poolwatch.internal.database.Inquiry;
import io.poolwatch.internal.facts.DatabaseAnswer;
import io.poolwatch.internal.facts.DatabaseFacts;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the database is asked, and joins its answer to the holders. Only the inspector's rounds ask.
 *
 * <p>Many instances may get into trouble at once, over a database that is sick. So the pause between two tries is at
 * least ten seconds and a random part more, and it doubles with each try unless the pool is starved in a new way.
 */
final class DatabaseWatch {

    private static final long PAUSE = Duration.ofSeconds(10).toNanos();
    private static final int MAX_DOUBLINGS = 4;
    private static final double JITTER = 0.25;

    /** An answer is dropped after this time, which outlasts the longest pause. The next try then counts as the first. */
    private static final long FORGET = Duration.ofMinutes(5).toNanos();

    /** A report waits for an answer no longer than this, even if the user's factory blocks. */
    private static final long MAX_DELAY = Inquiry.LIMIT.plusMillis(500).toNanos();

    /** Less than a round, so that a report in virtual time is only one round late. */
    private static final long MAX_LEAD = Duration.ofMillis(40).toNanos();

    /** Gives what {@link Inquiry} gives, and is there so that a test can stand in for the database. */
    interface Line {
        CompletableFuture<DatabaseAnswer> ask(List<Long> sessions);

        boolean isUnfinished();
    }

    private record Try(List<Holder> holders, CompletableFuture<DatabaseAnswer> answer, long realStart) {}

    private record Answered(DatabaseAnswer answer, List<Holder> holders, long at) {}

    private final @Nullable Line line;
    private final LongSupplier realClock;
    private @Nullable Try pending;
    private boolean awaited;
    private volatile @Nullable Answered last;
    private int tries;
    private long triedAt;
    private double jitter;

    DatabaseWatch(@Nullable Line line, LongSupplier realClock) {
        this.realClock = realClock;
        this.line = line;
    }

    /** The user's factory may block, so it is called on a thread that may be held up. */
    static DatabaseWatch of(Optional<Inquiry> way, FinderTimer timer) {
        return new DatabaseWatch(
                way.map(inquiry -> new Line() {
                            @Override
                            public CompletableFuture<DatabaseAnswer> ask(List<Long> sessions) {
                                CompletableFuture<Void> timeUp = new CompletableFuture<>();
                                timer.scheduleInRealTime(() -> timeUp.complete(null), Inquiry.LIMIT);
                                return CompletableFuture.completedFuture(sessions)
                                        .thenComposeAsync(
                                                ids -> inquiry.ask(ids, timeUp, System::nanoTime), timer::offload);
                            }

                            @Override
                            public boolean isUnfinished() {
                                return inquiry.isUnfinished();
                            }
                        })
                        .orElse(null),
                System::nanoTime);
    }

    /** Asks if it is time to, and says whether an answer is on its way. A report waits for that. */
    boolean ask(PoolFacts pool, boolean starved, long now, Settings settings) {
        if (pending != null || line == null || !settings.askDatabase()) {
            return awaited;
        }
        List<Holder> holders = pool.withSessions();
        boolean blind = holders.isEmpty() && pool.holders().stream().anyMatch(holder -> holder.stillNanos() > 0);
        if (blind || line.isUnfinished() || !isDue(starved && isNews(pool), now)) {
            return false;
        }
        tries = now - triedAt >= FORGET ? 1 : tries + 1;
        triedAt = now;
        jitter = ThreadLocalRandom.current().nextDouble(JITTER);
        long realStart = realClock.getAsLong();
        pending = new Try(holders, line.ask(PoolFacts.sessionIdsOf(holders)), realStart);
        awaited = true;
        return true;
    }

    /** The pool is well again, so the answer says nothing about its next trouble. */
    void forget() {
        last = null;
    }

    boolean isAsking() {
        return awaited;
    }

    /** Takes an answer that has come. Call this in each round, with that round's holders. */
    void collect(List<Sighting> sightings, long now) {
        Try asked = pending;
        if (asked == null) {
            return;
        }
        if (!asked.answer().isDone()) {
            // The database keeps real time, so a clock that is far ahead of that cannot wait for it.
            awaited = now - triedAt <= MAX_DELAY && !timeIsVirtual(now, asked);
            return;
        }
        pending = null;
        awaited = false;
        List<Holder> present = sightings.stream()
                .limit(2L * PoolFacts.MAX_SESSIONS)
                .map(Sighting::holder)
                .toList();
        last = new Answered(
                asked.answer().exceptionally(failure -> DatabaseAnswer.NONE).getNow(DatabaseAnswer.NONE),
                asked.holders().stream()
                        .filter(then -> present.stream().anyMatch(then::standsAs))
                        .toList(),
                now);
    }

    DatabaseFacts facts(long now) {
        Answered known = last;
        return known == null || now - known.at() >= FORGET
                ? DatabaseFacts.NONE
                : new DatabaseFacts(known.answer(), known.holders(), now - known.at());
    }

    /** A round reads its time before it does its work, so even a real clock seems a little ahead at first. */
    private boolean timeIsVirtual(long now, Try asked) {
        return now - triedAt > 4 * (realClock.getAsLong() - asked.realStart()) + MAX_LEAD;
    }

    private static boolean isNews(PoolFacts pool) {
        return !pool.database().outcome().isFailure()
                && pool.atDatabase().stream()
                        .limit(PoolFacts.MAX_SESSIONS)
                        .anyMatch(holder -> pool.database().whenAsked(holder).isEmpty());
    }

    private boolean isDue(boolean urgent, long now) {
        if (tries == 0) {
            return true;
        }
        long pause = urgent ? PAUSE : PAUSE << Math.min(tries - 1, MAX_DOUBLINGS);
        return now - triedAt >= pause * (1 + jitter);
    }
}
