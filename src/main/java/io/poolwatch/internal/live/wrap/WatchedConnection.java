package io.poolwatch.internal.live.wrap;

import io.poolwatch.Loss;
import io.poolwatch.ReclaimedException;
import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.origin.CallSite;
import io.poolwatch.internal.sql.Dialect;
import io.poolwatch.internal.upstream.Pools;
import io.poolwatch.internal.upstream.Spring;
import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionMetadata;
import io.r2dbc.spi.IsolationLevel;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.TransactionDefinition;
import io.r2dbc.spi.ValidationDepth;
import io.r2dbc.spi.Wrapped;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** The handle that a borrower gets. It tells the ledger what runs on the connection, and of its return. */
public final class WatchedConnection implements Connection, Wrapped<Connection>, Pools.Handle {

    private final Connection delegate;
    private final WorkTracker tracker;
    private final Ledger ledger;
    private final Lease lease;

    /** It was borrowed after we had cancelled its request's stream, so its return is none of our doing. */
    private final boolean grantedAfterTheCancel;

    private boolean wantsSite;

    /** With {@code wantsSite}, the code that makes the first statement is taken as the borrow's origin. */
    WatchedConnection(Connection delegate, WorkTracker tracker, boolean wantsSite) {
        this.delegate = delegate;
        this.tracker = tracker;
        this.ledger = tracker.ledger;
        this.lease = tracker.lease;
        this.wantsSite = wantsSite;
        Scope scope = lease.scope();
        this.grantedAfterTheCancel = scope != null && scope.wasStreamCancelled();
    }

    /** On a reclaimed connection this has nothing left to do, and succeeds. */
    @Override
    public Publisher<Void> close() {
        lease.markCloseCalled();
        Publisher<Void> close;
        try {
            close = ask(Connection::close);
        } catch (ReclaimedException returnedAlready) {
            return Mono.empty();
        }
        return PassThrough.like(close, actual -> {
            Guard guard = tracker.guard;
            if (!startReturn()) {
                Operators.complete(actual);
            } else if (guard == null || guard.closesAtOnce()) {
                Mono.fromDirect(close).subscribe(new ReturnSubscriber(actual, tracker));
            } else {
                guard.closeInTurn(PassThrough.mono(
                                Mono.fromDirect(close), guards -> new ReturnSubscriber(guards, tracker)))
                        .subscribe(actual);
            }
        });
    }

    @Override
    public Statement createStatement(String sql) {
        if (wantsSite) {
            wantsSite = false;
            Origin site = CallSite.capture().origin();
            lease.learn(known -> known.withLater(site));
        }
        return new WatchedStatement(ask(c -> c.createStatement(sql)), tracker, sql);
    }

    @Override
    public Batch createBatch() {
        return new WatchedBatch(ask(Connection::createBatch), tracker);
    }

    @Override
    public Publisher<Void> beginTransaction() {
        return command(Connection::beginTransaction, Work.Command.BEGIN);
    }

    @Override
    public Publisher<Void> beginTransaction(TransactionDefinition definition) {
        Publisher<Void> begin = command(c -> c.beginTransaction(definition), Work.Command.BEGIN);
        learnName(definition);
        if (Spring.began(definition)) {
            tracker.markSpringTransaction();
        }
        return begin;
    }

    @Override
    public Publisher<Void> commitTransaction() {
        return ending(command(Connection::commitTransaction, Work.Command.COMMIT));
    }

    @Override
    public Publisher<Void> rollbackTransaction() {
        if (lease.state() == LeaseState.RECLAIMED && lease.wasRescued()) {
            // The framework's own cleanup may still come, and finds its work done.
            return Mono.empty();
        }
        return ending(command(Connection::rollbackTransaction, Work.Command.ROLLBACK));
    }

    @Override
    public Publisher<Void> createSavepoint(String name) {
        return command(c -> c.createSavepoint(name), Work.Command.SAVEPOINT, name);
    }

    @Override
    public Publisher<Void> releaseSavepoint(String name) {
        return command(c -> c.releaseSavepoint(name), Work.Command.OTHER, name);
    }

    @Override
    public Publisher<Void> rollbackTransactionToSavepoint(String name) {
        return command(c -> c.rollbackTransactionToSavepoint(name), Work.Command.ROLLBACK_TO_SAVEPOINT, name);
    }

    @Override
    public Publisher<Void> setAutoCommit(boolean autoCommit) {
        return command(
                c -> c.setAutoCommit(autoCommit), autoCommit ? Work.Command.COMMIT : Work.Command.BEGIN_IMPLICITLY);
    }

    @Override
    public Publisher<Void> setLockWaitTimeout(Duration timeout) {
        return command(c -> c.setLockWaitTimeout(timeout), Work.Command.OTHER);
    }

    @Override
    public Publisher<Void> setStatementTimeout(Duration timeout) {
        return command(c -> c.setStatementTimeout(timeout), Work.Command.OTHER);
    }

    @Override
    public Publisher<Void> setTransactionIsolationLevel(IsolationLevel level) {
        return command(c -> c.setTransactionIsolationLevel(level), Work.Command.OTHER);
    }

    @Override
    public Publisher<Boolean> validate(ValidationDepth depth) {
        return lease.state() == LeaseState.RECLAIMED
                ? Mono.just(false)
                : tracker.command(delegate.validate(depth), Work.Command.OTHER, null, depth == ValidationDepth.REMOTE);
    }

    @Override
    public boolean isAutoCommit() {
        // A connection that is being made ready will be in auto-commit by the time that it takes any work.
        return ask(Connection::isAutoCommit) || tracker.isWaiting();
    }

    @Override
    public ConnectionMetadata getMetadata() {
        return ask(Connection::getMetadata);
    }

    @Override
    public IsolationLevel getTransactionIsolationLevel() {
        return ask(Connection::getTransactionIsolationLevel);
    }

    /** What the pool's own handle would give, so that a cast to the driver's type works as it does without us. */
    @Override
    public Connection unwrap() {
        Connection inner = tracker.escape(delegate);
        return inner instanceof Wrapped<?> wrapped && wrapped.unwrap() instanceof Connection driver ? driver : inner;
    }

    @Override
    public <E> @Nullable E unwrap(Class<E> type) {
        if (type.isInstance(this)) {
            return type.cast(this);
        }
        E found = type.isInstance(live())
                ? type.cast(delegate)
                : delegate instanceof Wrapped<?> wrapped ? wrapped.unwrap(type) : null;
        return found instanceof Connection ? tracker.escape(found) : found;
    }

    @Override
    public String toString() {
        return "Poolwatch[" + delegate + "]";
    }

    @Override
    public Connection delegate() {
        return delegate;
    }

    public void markLongLived() {
        lease.markLongLived();
        ledger.events().announce();
    }

    private Connection live() {
        tracker.checkLive();
        return delegate;
    }

    /** Spring names a transaction after its {@code @Transactional} method, as in {@code com.example.Orders.place}. */
    private void learnName(TransactionDefinition definition) {
        String name = definition.getAttribute(TransactionDefinition.NAME);
        if (name != null) {
            wantsSite = false;
            lease.learn(known -> known.withLater(Origin.ofTransaction(name)));
        }
    }

    /** A reclaim may come between the check and the call. The pool's own complaint would then hide the reason. */
    private <T> T ask(Function<Connection, T> call) {
        try {
            return call.apply(live());
        } catch (IllegalStateException closed) {
            live();
            throw closed;
        }
    }

    /** Notes who ends one of Spring's transactions, which later shows whether that cleanup has failed. */
    private Publisher<Void> ending(Publisher<Void> command) {
        if (!tracker.isSpringTransaction()) {
            return command;
        }
        return PassThrough.<Void>publisher(command, actual -> {
            tracker.transactionEnder = actual;
            return actual;
        });
    }

    private Publisher<Void> command(Function<Connection, Publisher<Void>> call, Work.Command command) {
        return command(call, command, null);
    }

    /**
     * r2dbc-mariadb decides whether to skip a command when it is called, and not when it is subscribed to. By then the
     * transaction may have been another's, or not yet begun, so a protected borrower's command is made anew.
     */
    private Publisher<Void> command(
            Function<Connection, Publisher<Void>> call, Work.Command command, @Nullable String savepoint) {
        Publisher<Void> early = ask(call);
        if (!tracker.isGuarded() || tracker.dialect != Dialect.MYSQL) {
            return tracker.command(early, command, savepoint, true);
        }
        return tracker.command(
                Mono.defer(() -> Mono.fromDirect(Pools.isClosed(delegate) ? early : call.apply(delegate))),
                command,
                savepoint,
                true);
    }

    private boolean startReturn() {
        Scope scope = lease.scope();
        if (scope != null && scope.wasStreamCancelled() && !grantedAfterTheCancel && lease.state() == LeaseState.OUT) {
            ledger.events().rescued(lease, Loss.ABANDONED_STREAM);
        }
        tracker.leave();
        return ledger.startReturn(lease);
    }
}
