package io.poolwatch.internal.live.inspect;

import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.live.ledger.LedgerView;
import java.time.Duration;

/** Says which of the inspector's rounds inspect. Any thread may announce a round, and only the rounds do the rest. */
final class Cadence {

    static final Duration ROUND = Duration.ofMillis(50);
    static final Duration MAX_PAUSE = Duration.ofSeconds(1);

    /** With very many leases the inspections space out, so that the share of a core that they take stays level. */
    private static final Duration PAUSE_PER_LEASE = Duration.ofNanos(50_000);

    /** The finder has limits of a few seconds that no option sets, so longer options do not hide longer pauses. */
    private static final long MAX_PATIENCE = Duration.ofSeconds(5).toNanos();

    private volatile long dueAt;

    /** How many rounds are to pass with no inspection. */
    private long roundsToSkip;

    /** A second late round ends the wait, so that inspections go on even if every round is late. */
    private boolean putOff;

    void expectRoundAt(long time) {
        dueAt = time;
    }

    /**
     * A round that is very late shows that the JVM stood still, as for a garbage collection or a heap dump. Every borrow
     * then looks old through no fault of its own, so the service gets a moment to catch up before it is judged.
     */
    boolean skipsRound(long now, Settings settings) {
        long shortest = Math.min(
                settings.starvedAfter().toNanos(), settings.overdueAfter().toNanos());
        long patience = Math.min(shortest, MAX_PATIENCE);
        if (now - dueAt >= patience / 2) {
            roundsToSkip = putOff ? 0 : roundsIn(patience / 10);
            putOff = true;
        }
        if (roundsToSkip > 0) {
            roundsToSkip--;
            return true;
        }
        putOff = false;
        return false;
    }

    void restAfter(LedgerView inspected) {
        int leases = inspected.holders().size() + inspected.waiters().size() / 10;
        roundsToSkip = roundsIn(PAUSE_PER_LEASE.toNanos() * leases) - 1;
    }

    /** Rounded up, to at least one and at most the longest pause. */
    private static long roundsIn(long nanos) {
        return 1 + Math.max(0, Math.min(MAX_PAUSE.toNanos(), nanos) - 1) / ROUND.toNanos();
    }
}
