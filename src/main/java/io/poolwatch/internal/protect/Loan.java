package io.poolwatch.internal.protect;

import io.poolwatch.internal.live.ledger.Transaction;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.wrap.Guard;
import io.poolwatch.internal.live.wrap.Handover;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.poolwatch.internal.sql.TransactionEffect;
import io.poolwatch.internal.upstream.Driver;
import io.poolwatch.internal.upstream.LateCancel;
import io.poolwatch.internal.upstream.Pools;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;

/**
 * One protected borrow. It decides when the borrower is done with the connection, and what becomes of work that comes
 * after that. The gate's monitor guards it.
 *
 * <p>A loan is <em>unclaimed</em> when nobody is bound to close it: a cancel has reached {@code create()}, or it has gone
 * back and its borrower works on. {@link Unclaimed} says when such a loan ends.
 */
final class Loan implements Guard {

    final Protection protection;
    final Gate gate;
    final Handover handover;

    /** How much of its work waits at the gate, and how much has begun and not ended. */
    int queued;

    int open;

    /** Set while the connection is being brought to rest after this loan. */
    @Nullable
    Settlement settlement;

    final Rollbacks rollbacks = new Rollbacks();
    private final Unclaimed unclaimed = new Unclaimed(this);

    /** Some work was cancelled or failed, so the driver may not have heard the database's last word. */
    private boolean unsure;

    /** It was handed over inside a transaction, which is being rolled back. */
    private boolean foundDirty;

    private boolean closed;
    private boolean givenBack;

    /** The pool began the transaction, and has a hook at the return that may commit it. */
    private boolean poolEndsTheTransaction;

    Loan(Protection protection, Gate gate, Handover handover) {
        this.protection = protection;
        this.gate = gate;
        this.handover = handover;
    }

    /** A transaction that is open at the handover was left by a borrower whom we did not guard. */
    void begin() {
        handover.lease().guardBy(this);
        if (!transaction().isInherited() || !handover.session().isLentInAutoCommit()) {
            return;
        }
        synchronized (gate) {
            if (gate.offerTurn(this) == this) {
                unsure = true;
                foundDirty = true;
                settlement = new Settlement(this, hasTransaction());
            }
        }
        proceed();
    }

    @Override
    public <T> void run(
            Work work,
            boolean sends,
            Publisher<? extends T> source,
            WorkTracker tracker,
            CoreSubscriber<? super T> actual) {
        boolean ends = work.command().endsATransaction();
        boolean needless;
        boolean pastOurReach;
        RuntimeException refusal;
        synchronized (gate) {
            open++;
            pastOurReach = givenBack && settlement == null && handover.grant().lateCancel() != LateCancel.TAKES_BACK;
            needless = ends && queued == 0 && !gate.isTurnOf(this) && (givenBack || gate.isInTheWay(this));
            refusal = needless ? refusalOf(work) : null;
        }
        if (needless) {
            // Any transaction that is open now is another's.
            new LoanSubscriber<T>(actual, tracker, work, this).answer(refusal);
        } else if (sends && !pastOurReach) {
            new GatedSubscriber<T>(actual, tracker, work, this, source).start();
            if (work.command() == Work.Command.ROLLBACK) {
                gate.attendIfRestless();
            }
        } else {
            new LoanSubscriber<T>(actual, tracker, work, this).send(source);
        }
    }

    @Override
    public boolean isWaiting() {
        synchronized (gate) {
            return gate.isInTheWay(this);
        }
    }

    @Override
    public boolean closesAtOnce() {
        boolean awaited;
        synchronized (gate) {
            boolean hasTurn = gate.isTurnOf(this);
            poolEndsTheTransaction = !givenBack
                    && protection.poolHasReleaseHook
                    && !handover.session().isLentInAutoCommit();
            if (givenBack
                    || (hasTurn && (mayBeBusy() || settlement != null || gate.probe.isAsking() || hasTransaction()))) {
                return false;
            }
            closed = true;
            givenBack = true;
            if (hasTurn) {
                gate.endTurn();
            }
            awaited = gate.isAwaited();
        }
        if (awaited) {
            gate.advance();
        }
        return true;
    }

    @Override
    public Mono<Void> closeInTurn(Mono<Void> close) {
        return Mono.create(sink -> {
            Runnable now;
            synchronized (gate) {
                // A cancel gives nothing back if some wrapper of the pool swallows it.
                givenBack &= closed || !Pools.mayStillBeLent(handover.connection());
                closed = true;
                boolean again = givenBack;
                Runnable first = end(() -> close.subscribe(null, sink::error, sink::success), sink::success, false);
                now = again ? sink::success : first;
            }
            if (now != null) {
                now.run();
            }
            proceed();
        });
    }

    /** Takes the connection from its borrower. With {@code replace}, the pool does not lend this one again. */
    void reclaim(Runnable close, Runnable needless, boolean replace) {
        Runnable now;
        synchronized (gate) {
            closed = true;
            unsure = true;
            gate.offerTurn(this);
            now = givenBack ? needless : end(close, null, true);
            if (replace && settlement != null) {
                settlement.thenReplace();
            }
        }
        if (now != null) {
            now.run();
        }
        proceed();
    }

    /** With {@code byTheHandover}, the borrower's operators cancelled on getting the connection, as {@code next()} does. */
    void cancelled(boolean byTheHandover, Runnable toThePool) {
        synchronized (gate) {
            if (givenBack) {
                return;
            }
            unclaimed.holdBack(toThePool, byTheHandover);
        }
        review();
    }

    @Override
    public void unwrapped() {
        gate.unwrappedBy(this);
    }

    /** Ends an unclaimed loan whose time has come. */
    void review() {
        Runnable now = null;
        synchronized (gate) {
            if (isUnclaimed()) {
                boolean inTransaction = gate.isTurnOf(this)
                        && hasTransaction()
                        && !transaction().pending().ends();
                if (unclaimed.isOver(inTransaction)) {
                    now = end(unclaimed.letCancelThrough(inTransaction), null, false);
                }
            }
        }
        if (now != null) {
            now.run();
        }
        proceed();
    }

    /** Records how some work ended, before its subscriber hears of it. Says whether {@link #review} should follow. */
    boolean ended(Work work, SignalType signal, boolean sent) {
        synchronized (gate) {
            open--;
            unsure |= sent && signal != SignalType.ON_COMPLETE;
            unclaimed.ended(work, signal);
            if (sent && work.command() == Work.Command.ROLLBACK) {
                rollbackEnded(signal);
            }
            return signal == SignalType.CANCEL || isUnclaimed() || settlement != null || gate.isAwaited();
        }
    }

    // The rest is for callers who hold the gate's monitor.

    @Nullable
    RuntimeException refusalOf(Work work) {
        return rollbacks.refusalOf(work, closed);
    }

    Transaction transaction() {
        return handover.grant().transaction();
    }

    void tookTheTurn() {
        if (handover.session().isLentInAutoCommit()) {
            transaction().none();
        }
    }

    void admitted(Work work) {
        if (settlement != null && settlement.isOptional()) {
            settlement = null;
        }
        rollbacks.admitted(work, transaction());
        unclaimed.admitted(work);
    }

    boolean hasEnded() {
        return givenBack;
    }

    boolean isDoomed() {
        return settlement != null && settlement.isDoomed();
    }

    boolean mayBeBusy() {
        return unsure || open > 0 || handover.lease().isUnwrapped();
    }

    void wasFoundQuiet() {
        unsure = false;
        if (open == 0) {
            transaction().allAnswered();
        }
    }

    /** Whether something about it may change with no signal to say so. */
    boolean isRestless() {
        // Work that is still open ahead of a rollback may have missed its cancel.
        if ((unsure || (rollbacks.isUnderWay() && open > 1)) && gate.driver.backlog(handover.physical()) > 0) {
            return true;
        }
        return settlement != null || isUnclaimed();
    }

    /** Whether a later borrower's work could come to be inside a transaction of this one's. */
    boolean hasTransaction() {
        if (poolEndsTheTransaction) {
            return false;
        }
        if (transaction().isOpen() || transaction().mayBeOpenUnseen()) {
            return true;
        }
        if (!handover.session().isLentInAutoCommit()) {
            return transaction().isUsed();
        }
        // A borrower whose failed rollback we make up for keeps the auto-commit that it chose.
        boolean mustBeAsLent = givenBack || settlement == null || foundDirty;
        return mustBeAsLent && !Driver.isAutoCommit(handover.physical());
    }

    void settled() {
        settlement = null;
        unsure = false;
        foundDirty = false;
        if (givenBack) {
            gate.endTurn();
        }
    }

    private boolean isUnclaimed() {
        return givenBack ? settlement == null && gate.isTurnOf(this) : unclaimed.holdsACancel();
    }

    /** A rollback that failed, or that the driver skipped for a BEGIN that is still on its way, is not done. */
    private void rollbackEnded(SignalType signal) {
        rollbacks.borrowersRollbackEnded(signal);
        boolean undone = signal == SignalType.ON_ERROR
                || (signal == SignalType.ON_COMPLETE
                        && open == 0
                        && transaction().pending() == TransactionEffect.BEGIN);
        if (undone && settlement == null && gate.isTurnOf(this)) {
            unsure = true;
            settlement = new Settlement(this, true);
        }
    }

    /** Ends the loan. Gives what to run outside the monitor if the connection can go back at once, and else null. */
    private @Nullable Runnable end(Runnable giveBack, @Nullable Runnable letGo, boolean onlyAtRest) {
        boolean first = !givenBack;
        givenBack = true;
        unclaimed.dropCancel();
        if (!gate.isTurnOf(this)) {
            return first ? giveBack : null;
        }
        if (settlement == null) {
            boolean doomed = hasTransaction() && !transaction().pending().ends();
            settlement = new Settlement(this, doomed);
            if (doomed) {
                rollbacks.ours(true, transaction());
            }
        }
        if (first) {
            // Where we could not tell the next borrower's transaction from this one's, there must be none by then.
            boolean blind = handover.grant().lateCancel() != LateCancel.TAKES_BACK
                    || !handover.session().isLentInAutoCommit();
            settlement.thenGiveBack(giveBack, letGo, onlyAtRest || blind);
        }
        return null;
    }

    private void proceed() {
        gate.advance();
        gate.attendIfRestless();
    }
}
