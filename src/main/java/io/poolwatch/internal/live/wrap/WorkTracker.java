package io.poolwatch.internal.live.wrap;

import io.poolwatch.ReclaimedException;
import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.Ownership;
import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.chain.UsingWhen;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.live.ledger.DeferredFacts;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Transaction;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.origin.Callers;
import io.poolwatch.internal.sql.Dialect;
import io.poolwatch.internal.sql.Queries;
import io.r2dbc.spi.Result;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.core.publisher.SignalType;

/**
 * Tells the ledger what runs on one borrowed connection.
 *
 * <p>The borrower's handle refers to it, and so does every statement, result and publisher that came from that handle.
 * Once its deferred facts are read, the ledger holds it only weakly. It is then collected exactly when nobody can use or
 * return the connection any more.
 */
public final class WorkTracker implements DeferredFacts {

    final Ledger ledger;
    final Lease lease;
    final Dialect dialect;
    final Session session;

    /** The subscriber that got the connection. */
    private final Object borrower;

    /** Null unless protection was on when the connection was borrowed. It is set before the handover. */
    @Nullable
    Guard guard;

    /** A large object was bound. Its publisher is the user's, and a driver may subscribe to it as the rows are read. */
    volatile boolean streamsValues;

    private final Transaction transaction;

    /** The oldest statement and the oldest reading that have not ended, and the oldest result that nobody reads. */
    private volatile @Nullable WorkSubscriber<?> executing;

    private volatile @Nullable WorkSubscriber<?> reading;

    private volatile @Nullable WatchedResult unread;

    /** The subscriber to the commit or rollback of one of Spring's transactions. */
    volatile @Nullable Object transactionEnder;

    private final InnerTransactions innerTransactions = new InnerTransactions(this);
    private final Ownership ownership;
    private volatile boolean springTransaction;
    private volatile boolean used;

    /** The subscriber of the last result that was read. Only the inspector reads this, and late does no harm. */
    private @Nullable Object lastReader;

    WorkTracker(
            Ledger ledger,
            Lease lease,
            Dialect dialect,
            Session session,
            Object borrower,
            Ownership ownership,
            Transaction transaction) {
        this.transaction = transaction;
        this.ledger = ledger;
        this.lease = lease;
        this.dialect = dialect;
        this.session = session;
        this.borrower = borrower;
        this.ownership = ownership;
    }

    /** The tracker of an open lease, or null if there is none any more. */
    public static @Nullable WorkTracker of(Lease lease) {
        return WeakPipeline.of(lease).map(WeakPipeline::tracker).orElse(null);
    }

    /** Walks the rest of the way, from the borrower's {@code usingWhen} to its scope. */
    @Override
    public void completeFacts() {
        Ownership whole = Ownership.of(borrower(), ScopeSubscriber.of(lease.scope()));
        lease.learn(known -> known.withConsumer(whole.consumer()));
        lease.changeCustody(partial -> whole.custody());
        if (UsingWhen.below(borrower()).filter(UsingWhen::isSprings).isPresent()) {
            lease.learn(Origins::withSpringsCleanup);
        }
    }

    public Link borrower() {
        return Link.of(borrower);
    }

    /** Notes which of the borrower's own operators may have cancelled it, for the report of a loss. */
    public void noteCanceller() {
        Origins.Canceller canceller = borrower().canceller();
        lease.learn(known -> known.withCanceller(canceller));
    }

    public Optional<Link> transactionEnder() {
        return Optional.ofNullable(transactionEnder).map(Link::of);
    }

    public InnerTransactions innerTransactions() {
        return innerTransactions;
    }

    public Session session() {
        return session;
    }

    <T> Publisher<T> command(
            Publisher<? extends T> source, Work.Command command, @Nullable String savepoint, boolean sends) {
        return PassThrough.<T>like(source, actual -> run(new Work(command, savepoint), sends, source, actual));
    }

    Publisher<Result> statement(Publisher<? extends Result> source, @Nullable String sql, Execution.Form form) {
        String kept = sql == null ? null : sql.substring(0, Math.min(sql.length(), Queries.MAX_LENGTH));
        return PassThrough.<Result>like(source, actual -> {
            Execution execution = new Execution(kept, Callers.in(actual.currentContext()), form);
            run(new Work(Work.Kind.STATEMENT, execution), !execution.isSentWhenRead(), source, actual);
        });
    }

    /** Subscribes to a result's rows or a segment's items. */
    <T> void read(Work work, Publisher<? extends T> source, CoreSubscriber<? super T> actual) {
        boolean rows = work.kind() == Work.Kind.ROWS;
        if (rows) {
            lastReader = actual;
            WatchedResult waiting = unread;
            if (waiting != null && waiting.execution == work.execution()) {
                unread = null;
            }
        }
        run(work, rows && work.execution().isSentWhenRead(), source, actual);
    }

    /** A statement's items are its results, whose reading is watched in turn. */
    @SuppressWarnings("unchecked")
    <T> T watchResult(T item, Work work) {
        WatchedResult result = new WatchedResult((Result) item, this, work.execution());
        if (unread == null && !work.execution().isSentWhenRead()) {
            unread = result;
        }
        return (T) result.proxy();
    }

    void sent(WorkSubscriber<?> subscriber) {
        transaction.sent(subscriber.work);
        if (subscriber.work.kind() == Work.Kind.ROWS && lease.state() != LeaseState.OUT) {
            session.abandon(lease, subscriber.work, ledger.now());
        }
        if (subscriber.work.kind() == Work.Kind.ROWS && reading == null) {
            reading = subscriber;
        } else if (subscriber.work.kind() == Work.Kind.STATEMENT && executing == null) {
            executing = subscriber;
        }
    }

    /** The borrower gives the connection back. Work that is still open is in the next one's way, as a cancelled one is. */
    void leave() {
        WorkSubscriber<?> open = reading;
        open = open == null ? executing : open;
        if (open != null) {
            session.abandon(lease, open.work, ledger.now());
        }
    }

    /** Whether rows have begun to reach a subscriber who is still there. */
    public boolean isReading() {
        WorkSubscriber<?> subscriber = reading;
        return subscriber != null && subscriber.work.received() > 0;
    }

    /** The oldest subscription to rows, or else to results, that is still there and asks for none. */
    public Optional<WorkSubscriber<?>> stalledReader() {
        return Stream.<@Nullable WorkSubscriber<?>>of(reading, executing)
                .filter(subscriber -> subscriber != null && !subscriber.work.hasDemand())
                .findFirst();
    }

    /** The driver's own result, if the database has begun to send it and nobody has begun to read it. */
    public @Nullable Result unreadResult() {
        WatchedResult result = unread;
        return result == null ? null : result.delegate;
    }

    public void forgetUnreadResult() {
        unread = null;
    }

    /** Only rows show that the database has answered. Drivers give a result, and end some commands, without asking it. */
    void answered(Work work) {
        if (work.kind() == Work.Kind.ROWS) {
            session.answered();
        }
    }

    /** Says whether the work had not ended before. */
    boolean end(WorkSubscriber<?> subscriber, SignalType signal, boolean sent) {
        Work work = subscriber.work;
        long now = ledger.now();
        if (!lease.endWork(work, signal == SignalType.ON_COMPLETE, now)) {
            return false;
        }
        if (signal == SignalType.ON_ERROR) {
            session.failed(lease);
        }
        if (reading == subscriber) {
            reading = null;
        } else if (executing == subscriber) {
            executing = null;
        }
        if (sent && signal != SignalType.CANCEL) {
            transaction.answered(work, signal == SignalType.ON_ERROR);
            answered(work);
        } else if (sent
                && (work.kind() == Work.Kind.ROWS || (work.kind() == Work.Kind.STATEMENT && work.received() == 0))) {
            session.abandon(lease, work, now);
        }
        return true;
    }

    boolean isGuarded() {
        return guard != null;
    }

    /** Whether the connection has yet to be made ready for this borrower. */
    public boolean isWaiting() {
        return guard != null && guard.isWaiting();
    }

    void markSpringTransaction() {
        springTransaction = true;
    }

    public boolean isSpringTransaction() {
        return springTransaction;
    }

    boolean hasRowsInBuffer() {
        Object reader = lastReader;
        return reader != null && Link.of(reader).hasItemsInBuffer();
    }

    /** Throws if the connection is no longer the borrower's. */
    void checkLive() {
        if (lease.state() == LeaseState.RECLAIMED) {
            throw reclaimed();
        }
    }

    /** Lets one of the driver's own objects out. The mark comes first, so that a reclaim either sees it or wins. */
    <T> T escape(T inner) {
        lease.markUnwrapped();
        checkLive();
        if (guard != null) {
            guard.unwrapped();
        }
        return inner;
    }

    private <T> void run(Work work, boolean sends, Publisher<? extends T> source, CoreSubscriber<? super T> actual) {
        if (!lease.startWork(work, ledger.now())) {
            Operators.error(actual, reclaimed());
            return;
        }
        if (ownership.followsWork() && work.kind() != Work.Kind.SEGMENT) {
            Ownership user = Ownership.of(Link.of(actual), ScopeSubscriber.of(lease.scope()));
            boolean isFirstWork = !used;
            used = true;
            lease.changeCustody(before -> ownership.after(user, before, isFirstWork));
        }
        if (guard == null || work.kind() == Work.Kind.SEGMENT) {
            new WorkSubscriber<T>(actual, this, work).send(source);
        } else {
            guard.run(work, sends, source, this, actual);
        }
    }

    private ReclaimedException reclaimed() {
        return new ReclaimedException(lease.origin().describe().orElse(null));
    }
}
