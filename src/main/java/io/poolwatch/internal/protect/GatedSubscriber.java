package io.poolwatch.internal.protect;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.UsingWhen;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.wrap.InnerTransactions;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.r2dbc.spi.R2dbcRollbackException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.core.publisher.SignalType;

/**
 * Takes work that sends something to the database through the {@link Gate}.
 *
 * <p>Its subscriber gets its subscription first, so that a timeout works while it waits, and so that work which is
 * cancelled already is never sent. An operator that is cancelled on one thread may still subscribe to its next step on
 * another. A rollback alone is sent whatever comes.
 *
 * <p>A cancel that meets the sending is put off until that is over. r2dbc-mariadb 1.3 would otherwise send the
 * statement, and then read neither its answer nor any later one.
 */
final class GatedSubscriber<T> extends LoanSubscriber<T> {

    private enum Phase {
        /** The driver would send it only on the first request. */
        UNWANTED,
        WAITING,
        PASSING,
        SENT,
        DROPPED
    }

    /** Set once it has to wait at the gate, whose monitor guards it. */
    @Nullable
    Stopwatch waitingTime;

    /** It came after the rollback of its transaction. The gate's monitor guards it. */
    boolean straggles;

    private final Publisher<? extends T> source;

    /** This object's monitor guards the next four. */
    private Phase phase = Phase.WAITING;

    private boolean started;
    private boolean cancelled;
    private long demand;

    private volatile @Nullable Subscription driver;

    /** It holds a place in the gate, which it must leave once. Only a holder of this object's monitor clears it. */
    private volatile boolean inTheGate;

    /** Why it must not be sent after all. This and {@link #straggles} are settled when the gate lets it in. */
    private @Nullable RuntimeException refusedByLoan;

    private boolean answered;

    /**
     * It would commit by itself, and may be the rest of a transaction whose cancel Reactor has lost. Only then is its
     * pipeline searched for that cancel, since the walk costs more than all the rest of the gate.
     */
    private boolean mayBeOrphaned;

    GatedSubscriber(
            CoreSubscriber<? super T> actual,
            WorkTracker tracker,
            Work work,
            Loan loan,
            Publisher<? extends T> source) {
        super(actual, tracker, work, loan);
        this.source = source;
    }

    void start() {
        actual.onSubscribe(this);
        synchronized (this) {
            started = true;
            if (phase == Phase.WAITING && demand == 0 && work.kind() == Work.Kind.ROWS) {
                phase = Phase.UNWANTED;
            }
            if (phase != Phase.WAITING) {
                return;
            }
        }
        enter();
    }

    /** The gate lets it in. Call this under the gate's monitor, and then {@link #pass} on the same thread. */
    void admitted() {
        inTheGate = true;
        refusedByLoan = loan.refusalOf(work);
        // To ask again could make the loan forget its rollback, which the next late statement must still meet.
        straggles = straggles || isOutsideItsTransaction();
        Lease lease = loan.handover.lease();
        if (work.command() == Work.Command.ROLLBACK) {
            loan.protection.noteRollback(lease);
        } else if (work.kind() != Work.Kind.COMMAND && loan.protection.mayFollowARollback(lease)) {
            mayBeOrphaned = !loan.transaction().isOpen();
        }
    }

    /** Sends it, now that the gate has let it in. */
    void pass() {
        RuntimeException refusal = refusal();
        InnerTransactions inner = tracker.innerTransactions();
        boolean leftOut = inner.hasNothingToUndo(work);
        try {
            if (refusal == null && !leftOut && moveOn(Phase.PASSING)) {
                if (straggles) {
                    loan.protection.ledger.events().ranOutsideItsTransaction(loan.handover.lease());
                }
                inner.sending(work, actual);
                send(source);
            }
        } finally {
            leave();
        }
        if (refusal != null) {
            refuse(refusal);
        } else if (leftOut && moveOn(Phase.DROPPED)) {
            super.onComplete();
        }
    }

    void refuse(RuntimeException why) {
        if (moveOn(Phase.DROPPED)) {
            super.onError(why);
        }
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        long asked;
        synchronized (this) {
            driver = subscription;
            asked = cancelled && work.kind() == Work.Kind.COMMAND ? Long.MAX_VALUE : demand;
        }
        if (asked > 0) {
            subscription.request(asked);
        }
    }

    @Override
    public void request(long count) {
        if (!Operators.validate(count)) {
            return;
        }
        work.request(count);
        Subscription known = driver;
        boolean wanted = false;
        if (known == null) {
            synchronized (this) {
                known = driver;
                demand = Operators.addCap(demand, count);
                wanted = started && phase == Phase.UNWANTED;
                phase = wanted ? Phase.WAITING : phase;
            }
        }
        if (known != null) {
            known.request(count);
        } else if (wanted) {
            enter();
        }
    }

    /** A synchronous driver answers before the subscribing is over, and has plainly sent the work by then. */
    @Override
    public void onNext(T item) {
        if (!answered) {
            answered = true;
            leave();
        }
        super.onNext(item);
    }

    @Override
    public void onError(Throwable error) {
        end(SignalType.ON_ERROR);
        leave();
        super.onError(error);
    }

    @Override
    public void onComplete() {
        end(SignalType.ON_COMPLETE);
        leave();
        super.onComplete();
    }

    @Override
    public void cancel() {
        Phase found;
        synchronized (this) {
            found = phase;
            cancelled = true;
            if (found == Phase.PASSING || (found == Phase.WAITING && work.command() == Work.Command.ROLLBACK)) {
                return;
            }
            phase = found == Phase.SENT ? found : Phase.DROPPED;
        }
        if (found == Phase.WAITING) {
            loan.gate.withdraw(this);
        }
        cancelNow();
    }

    /** Call this under the gate's monitor. */
    boolean isOutsideItsTransaction() {
        return work.kind() != Work.Kind.COMMAND && loan.rollbacks.isOutsideItsTransaction(loan.hasEnded(), tracker);
    }

    private @Nullable RuntimeException refusal() {
        if (refusedByLoan != null) {
            return refusedByLoan;
        }
        if (hasMissedItsCancel()) {
            return new R2dbcRollbackException("This statement's transaction was cancelled and rolled back");
        }
        return tracker.innerTransactions().isWriteAtRisk(work, actual)
                ? new R2dbcRollbackException(
                        "Spring sent this statement to an inner transaction that was cancelled, and"
                                + " whose rollback could have undone it. Poolwatch did not send it")
                : null;
    }

    private boolean hasMissedItsCancel() {
        return straggles
                ? UsingWhen.hasCancelled(Link.of(actual))
                : mayBeOrphaned && UsingWhen.hasSurelyCancelled(Link.of(actual));
    }

    private void enter() {
        if (loan.gate.enter(this)) {
            pass();
        }
    }

    private synchronized boolean moveOn(Phase next) {
        boolean waiting = phase == Phase.WAITING;
        phase = waiting ? next : phase;
        return waiting;
    }

    private void leave() {
        if (!inTheGate) {
            return;
        }
        boolean cancelPutOff;
        synchronized (this) {
            if (!inTheGate) {
                return;
            }
            inTheGate = false;
            cancelPutOff = cancelled && phase == Phase.PASSING;
            phase = phase == Phase.PASSING ? Phase.SENT : phase;
        }
        if (cancelPutOff) {
            cancelNow();
        }
        loan.gate.leave();
    }

    private void cancelNow() {
        end(SignalType.CANCEL);
        Subscription known = driver;
        if (known != null) {
            known.cancel();
        }
        review();
    }
}
