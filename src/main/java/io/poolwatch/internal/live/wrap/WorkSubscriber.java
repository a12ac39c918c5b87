package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.Work;
import org.reactivestreams.Publisher;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;

/** Follows one piece of work on a connection: its demand, its items, its end, and the thread that delivers them. */
public class WorkSubscriber<T> extends PassThrough<T> {

    protected final WorkTracker tracker;
    protected final Work work;
    private volatile boolean sent;

    /** Its subscriber was given an error of ours, and hears nothing more. */
    private volatile boolean cutOff;

    protected WorkSubscriber(CoreSubscriber<? super T> actual, WorkTracker tracker, Work work) {
        super(actual);
        this.tracker = tracker;
        this.work = work;
    }

    /** Subscribes to the driver. */
    public final void send(Publisher<? extends T> source) {
        sent = true;
        tracker.sent(this);
        if (source instanceof CorePublisher<? extends T> reactors) {
            reactors.subscribe(this);
        } else {
            Flux.<T>from(source).subscribe(this);
        }
    }

    /**
     * With Micrometer's context propagation on the class path, Reactor restores thread-locals around each row unless the
     * context is empty. So rows, which cannot borrow, get an empty one if it would be empty without us.
     */
    @Override
    public Context currentContext() {
        Context context = actual.currentContext();
        return work.isPlainRows() && isAllOurs(context) ? Context.empty() : context;
    }

    @Override
    public void request(long count) {
        if (count > 0) {
            work.request(count);
        }
        super.request(count);
    }

    @Override
    public void onNext(T item) {
        work.receive();
        if (work.received() == 1) {
            tracker.answered(work);
        }
        work.enterUserCode();
        try {
            // The JIT profiles each call site, and the superclass's sees every kind of subscriber.
            if (work.kind() == Work.Kind.STATEMENT) {
                actual.onNext(tracker.watchResult(item, work));
            } else {
                actual.onNext(item);
            }
        } finally {
            work.leaveUserCode();
        }
    }

    @Override
    public void onError(Throwable error) {
        work.enterUserCode();
        try {
            end(SignalType.ON_ERROR);
            if (!cutOff) {
                super.onError(error);
            }
        } finally {
            work.leaveUserCode();
        }
    }

    @Override
    public void onComplete() {
        work.enterUserCode();
        try {
            end(SignalType.ON_COMPLETE);
            if (!cutOff) {
                super.onComplete();
            }
        } finally {
            work.leaveUserCode();
        }
    }

    @Override
    public void cancel() {
        end(SignalType.CANCEL);
        super.cancel();
    }

    /** Cancels the work, and fails its subscriber, who must have no demand. */
    public void cutOff(RuntimeException why) {
        cutOff = true;
        cancel();
        actual.onError(why);
    }

    protected final boolean wasSent() {
        return sent;
    }

    public Work work() {
        return work;
    }

    /** Records the end before the subscriber hears of it, and says whether this is the first. */
    protected boolean end(SignalType signal) {
        return tracker.end(this, signal, sent);
    }

    private static boolean isAllOurs(Context context) {
        return context.size() == (context.hasKey(Scope.class) ? 1 : 0) + (context.hasKey(Origin.class) ? 1 : 0);
    }
}
