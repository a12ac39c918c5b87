package io.poolwatch.internal.protect;

import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.wrap.WorkSubscriber;
import io.poolwatch.internal.live.wrap.WorkTracker;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.core.publisher.SignalType;

/** Follows work on a protected connection, and tells its loan when that ends. */
class LoanSubscriber<T> extends WorkSubscriber<T> {

    final Loan loan;

    /** The loan is reviewed only after the subscriber has heard of the end, and so has had its chance to go on. */
    private volatile boolean reviewDue;

    LoanSubscriber(CoreSubscriber<? super T> actual, WorkTracker tracker, Work work, Loan loan) {
        super(actual, tracker, work);
        this.loan = loan;
    }

    /** Ends the work without the driver: with this error or, if it is null, in success. */
    void answer(@Nullable RuntimeException refusal) {
        onSubscribe(Operators.emptySubscription());
        if (refusal == null) {
            onComplete();
        } else {
            onError(refusal);
        }
    }

    @Override
    public void onError(Throwable error) {
        super.onError(error);
        review();
    }

    @Override
    public void onComplete() {
        super.onComplete();
        review();
    }

    @Override
    public void cancel() {
        super.cancel();
        review();
    }

    @Override
    protected boolean end(SignalType signal) {
        boolean first = super.end(signal);
        if (first && loan.ended(work, signal, wasSent())) {
            reviewDue = true;
        }
        return first;
    }

    final void review() {
        if (reviewDue) {
            reviewDue = false;
            loan.review();
        }
    }
}
