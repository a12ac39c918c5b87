package io.poolwatch.internal.protect;

import static java.util.Objects.requireNonNullElse;

import io.poolwatch.Loss;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.wrap.WorkTracker;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.SignalType;

/**
 * Judges when a loan is over, once nobody is bound to close its connection.
 *
 * <p>A cancel that reaches {@code create()} after the handover does not say which it is. A timeout or a hang-up sends one
 * to abandon the work, but {@code next()} sends one just because it has its item. So this goes by what the borrower does
 * afterwards, and not by its operators. The gate's monitor guards it.
 */
final class Unclaimed {

    /** The cancel is still on its way to the borrower's cleanup, which may commit. This gives it the time to begin. */
    private static final long GRACE = Duration.ofMillis(50).toNanos();

    /** A borrower that has outlived the cancel may pause this long inside a transaction while others wait. */
    private static final long PATIENCE = Duration.ofSeconds(2).toNanos();

    private final Loan loan;

    /** The cancel that is held back from the pool. */
    private @Nullable Runnable cancel;

    private boolean outlivedTheCancel;

    /** The borrower goes on from another thread, as a coroutine does, so it pauses between its statements. */
    private boolean resumesElsewhere;

    private boolean lastWorkSucceeded = true;
    private boolean ranAnything;
    private boolean ranAStatement;

    /** It starts when the loan is first judged after its cancel or its last work. */
    private @Nullable Stopwatch idleTime;

    Unclaimed(Loan loan) {
        this.loan = loan;
    }

    void holdBack(Runnable toThePool, boolean byTheHandover) {
        loan.handover.lease().markCancelHeldBack();
        cancel = toThePool;
        outlivedTheCancel = byTheHandover;
        // The gate looks only at the loan that has the turn, so no other could be ended by the passing of time.
        resumesElsewhere = byTheHandover && !ranAnything && loan.open == 0 && loan.gate.offerTurn(loan) == loan;
        idleTime = null;
    }

    boolean holdsACancel() {
        return cancel != null;
    }

    void dropCancel() {
        cancel = null;
    }

    /** What passes the cancel on to the pool. */
    Runnable letCancelThrough(boolean inTransaction) {
        Runnable toThePool = requireNonNullElse(cancel, () -> {});
        Lease lease = loan.handover.lease();
        return () -> {
            if (inTransaction) {
                Optional.ofNullable(loan.handover.tracker()).ifPresent(WorkTracker::noteCanceller);
                ledger().events().rescued(lease, Loss.DIRTY_TAKE_BACK);
            }
            ledger().letCancelThrough(lease, !inTransaction && !lease.isManaged());
            toThePool.run();
        };
    }

    void admitted(Work work) {
        ranAnything = true;
        ranAStatement |= work.kind() != Work.Kind.COMMAND;
    }

    /** A cancel after the first item is how {@code Mono.from} ends its work, and says nothing of the owner. */
    void ended(Work work, SignalType signal) {
        idleTime = null;
        if (signal != SignalType.CANCEL || work.received() == 0) {
            lastWorkSucceeded = signal == SignalType.ON_COMPLETE;
            outlivedTheCancel |= lastWorkSucceeded;
        }
    }

    boolean isOver(boolean inTransaction) {
        long now = ledger().now();
        idleTime = idleTime == null ? new Stopwatch(now) : idleTime;
        long idle = idleTime.read(now);
        if (inTransaction) {
            return loan.open == 0 && isOwnerGone(idle);
        }
        // What runs outside a transaction may be the start of more, as it is after next().
        boolean mayGoOn = !loan.hasEnded() && outlivedTheCancel && !hasScopeEnded();
        if (loan.open > 0) {
            return !loan.hasEnded() && !mayGoOn;
        }
        return !mayGoOn || !resumesElsewhere || idle >= GRACE || isAwaited();
    }

    private boolean isOwnerGone(long idle) {
        if (!outlivedTheCancel || !lastWorkSucceeded) {
            // A BEGIN that was cancelled or failed leaves nothing to commit.
            return (!ranAStatement && !lastWorkSucceeded) || idle >= GRACE;
        }
        return (idle >= GRACE && hasScopeEnded()) || (idle >= PATIENCE && isAwaited()) || loan.handover.isUnreachable();
    }

    private boolean isAwaited() {
        return loan.gate.isAwaited() || ledger().hasWaiters();
    }

    private boolean hasScopeEnded() {
        Scope scope = loan.handover.lease().scope();
        return scope != null && scope.ending() != null;
    }

    private Ledger ledger() {
        return loan.protection.ledger;
    }
}
