package io.poolwatch.internal.protect;

import io.poolwatch.Loss;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.wrap.Handover;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.poolwatch.internal.upstream.Driver;
import io.r2dbc.spi.R2dbcTimeoutException;
import io.r2dbc.spi.Result;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * Gets a driver going again that waits for the reader of an answer, where nobody will read it. Until then every later
 * answer on that connection waits too, a rollback's included. The rows are read and dropped, so no statement is stopped.
 */
final class StuckDriver {

    /** A driver that is only busy passes some message on within this time. */
    private static final long STILL = Duration.ofMillis(25).toNanos();

    /** How long a result may stay unread behind a rollback, and else after its connection was given back. */
    private static final long BEHIND_A_ROLLBACK = Duration.ofMillis(100).toNanos();

    private static final long UNREAD = Duration.ofSeconds(1).toNanos();

    /** The same for a reader that has asked for rows before, and whose request still runs. */
    private static final long PAUSED = Duration.ofSeconds(5).toNanos();

    private final Protection protection;
    private final Driver driver;

    private int lastUndelivered;
    private long lastProgress;
    private @Nullable Stopwatch stillTime;
    private boolean counted;

    StuckDriver(Protection protection, Driver driver) {
        this.protection = protection;
        this.driver = driver;
    }

    /** With {@code awaited}, some work waits at the gate. */
    void check(Loan holder, boolean awaited) {
        Handover handover = holder.handover;
        int undelivered = driver.undelivered(handover.physical());
        long now = protection.ledger.now();
        LeaseView lease = undelivered == 0 ? null : handover.lease().view(now);
        long still = stillFor(undelivered, lease == null ? 0 : lease.activity().progress(), now);
        if (lease == null || still < STILL || lease.inUserCode() != null) {
            return;
        }
        WorkTracker tracker = handover.tracker();
        if (tracker != null && hasReader(tracker, lease)) {
            evictIfInTheWay(holder, awaited, tracker, lease, still);
        } else if (!holder.gate.mayHaveUnseenReader()) {
            count(handover.lease());
            driver.drain(handover.physical());
        }
    }

    private void evictIfInTheWay(Loan holder, boolean awaited, WorkTracker tracker, LeaseView lease, long still) {
        boolean wanted = awaited || lease.state() == LeaseState.RETURNING || protection.ledger.hasWaiters();
        boolean rollingBack;
        boolean ending;
        synchronized (holder.gate) {
            rollingBack = holder.isDoomed() || holder.rollbacks.isUnderWay();
            ending = holder.settlement != null;
        }
        if (rollingBack || (ending && wanted)) {
            evictReader(rollingBack, tracker, lease, still);
        }
    }

    private static boolean hasReader(WorkTracker tracker, LeaseView lease) {
        return tracker.unreadResult() != null
                || tracker.isReading()
                || lease.activity().unread() != null;
    }

    private void evictReader(boolean rollingBack, WorkTracker tracker, LeaseView lease, long still) {
        Result unread = tracker.unreadResult();
        if (unread != null && still >= (rollingBack ? BEHIND_A_ROLLBACK : UNREAD)) {
            count(lease.lease());
            tracker.forgetUnreadResult();
            Flux.defer(unread::getRowsUpdated).onErrorComplete().subscribe();
            return;
        }
        tracker.stalledReader()
                .filter(reader -> still >= (reader.work().wasRequested() && lease.scopeEnd() == null ? PAUSED : UNREAD))
                .ifPresent(reader -> {
                    count(lease.lease());
                    reader.cutOff(
                            new R2dbcTimeoutException("These rows were left unread after their connection had been"
                                    + " closed or rolled back, and Poolwatch dropped them because others wait for it"));
                });
    }

    private synchronized long stillFor(int undelivered, long progress, long now) {
        if (stillTime == null || undelivered == 0 || undelivered != lastUndelivered || progress != lastProgress) {
            stillTime = new Stopwatch(now);
        }
        counted &= undelivered > 0;
        lastUndelivered = undelivered;
        lastProgress = progress;
        return stillTime.read(now);
    }

    private void count(Lease lease) {
        boolean first;
        synchronized (this) {
            first = !counted;
            counted = true;
        }
        if (first) {
            protection.ledger.events().rescued(lease, Loss.STUCK_DRIVER);
        }
    }
}
