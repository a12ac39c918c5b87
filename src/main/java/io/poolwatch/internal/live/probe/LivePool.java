package io.poolwatch.internal.live.probe;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.ObjectGraph;
import io.poolwatch.internal.chain.PoolSettings;
import io.poolwatch.internal.chain.UsersCode;
import io.poolwatch.internal.database.Inquiry;
import io.poolwatch.internal.facts.DatabaseAnswer;
import io.poolwatch.internal.facts.DriverState;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Failures;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.PoolOptions;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.live.inspect.PoolProbe;
import io.poolwatch.internal.live.ledger.Grant;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.wrap.Borrows;
import io.poolwatch.internal.live.wrap.Session;
import io.poolwatch.internal.live.wrap.Sessions;
import io.poolwatch.internal.live.wrap.WeakPipeline;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.poolwatch.internal.upstream.Drivers;
import io.poolwatch.internal.upstream.KnownFaults;
import io.poolwatch.internal.upstream.Pools;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import reactor.core.Disposable;

/** Answers the inspector's questions about the pool behind a factory. */
public final class LivePool implements PoolProbe {

    /** The ledger that last came to watch each pool. Neither keeps the other alive. */
    private static final Map<Object, WeakReference<Ledger>> WATCHED = new WeakHashMap<>();

    private final Optional<Object> pool;
    private final List<Supplier<PoolCounts>> readers;
    private final List<Disposable> disposables;
    private final Sessions sessions;
    private final Setup setup;
    private final Optional<Inquiry> inquiry;

    public LivePool(ConnectionFactory factory, Sessions sessions) {
        this.sessions = sessions;
        pool = Pools.layers(factory).filter(Pools::isPool).findFirst();
        readers = Pools.countsOf(factory);
        setup = new Setup(
                pool.map(it -> PoolSettings.of(ObjectGraph.live(), it)).orElse(PoolOptions.UNKNOWN),
                Setup.Protection.OFF,
                KnownFaults.here().upgrades());
        inquiry = Pools.driverBehind(factory).flatMap(driver -> Inquiry.through(driver, Borrows.dialectOf(factory)));
        disposables = Pools.disposablesOf(factory);
    }

    /** Two watchers side by side on one pool each miss the other's borrows, which must not look like losses. */
    public void register(Ledger ledger) {
        synchronized (WATCHED) {
            pool.map(it -> WATCHED.put(it, new WeakReference<>(ledger))).ifPresent(before -> {
                ledger.markBypassed();
                Optional.ofNullable(before.get()).ifPresent(Ledger::markBypassed);
            });
        }
    }

    /** The pool itself counts a connection as idle until somebody borrows it, however long it has been dead. */
    public OptionalInt idleConnections() {
        return pool.flatMap(Pools::idleConnections)
                .map(idle -> OptionalInt.of((int) idle.stream()
                        .map(Pools::physical)
                        .filter(connection -> !Drivers.of(connection).isDisconnected(connection))
                        .count()))
                .orElse(OptionalInt.empty());
    }

    /** The most connections that the pool opens, or 0 if there is no pool or it has no limit. */
    public int capacity() {
        return counts().stream()
                .mapToInt(PoolCounts::size)
                .filter(size -> size < Integer.MAX_VALUE)
                .findFirst()
                .orElse(0);
    }

    @Override
    public List<PoolCounts> counts() {
        return readers.stream().map(Supplier::get).toList();
    }

    @Override
    public boolean isDisposed() {
        return disposables.stream().anyMatch(Disposable::isDisposed);
    }

    @Override
    public boolean hasBack(Lease lease) {
        Grant grant = lease.grant();
        // A close() of ours that broke off leaves the handle closed too, whether or not the pool got it back.
        return grant != null && !lease.isCloseSubscribed() && Pools.isClosed((Connection) grant.connection());
    }

    @Override
    public Map<Lease, PoolProbe.Nested> nestedBorrows(List<LeaseView> holders, List<Lease> waiters, long now) {
        return Nesting.find(holders, waiters, now);
    }

    @Override
    public boolean hasRowsInBuffer(LeaseView holder) {
        return WeakPipeline.of(holder.lease())
                .filter(pipeline -> pipeline.hasRowsInBuffer(holder))
                .isPresent();
    }

    @Override
    public Optional<SessionView> sessionOf(LeaseView holder, long now) {
        // A return that waits has its rollback in the queue.
        int own = Math.max(1, holder.activity().open());
        return Optional.ofNullable(WorkTracker.of(holder.lease()))
                .map(tracker -> view(tracker.session(), tracker.isWaiting() ? 0 : own, now));
    }

    @Override
    public Optional<Execution> cancelledBy(LeaseView holder) {
        return session(holder.lease())
                .flatMap(session ->
                        session.cancelledBy(holder.lease(), holder.activity().open()));
    }

    @Override
    public List<SessionView> unlentSessions(long now) {
        // The pool's validation is in the queue of one that is on its way to a borrower.
        return sessions.unlent().stream().map(session -> view(session, 1, now)).toList();
    }

    @Override
    public Setup setup() {
        return setup;
    }

    @Override
    public long sessionId(Lease lease) {
        return session(lease).map(Session::id).orElse(DriverState.NO_ID);
    }

    @Override
    public boolean broke(Lease lease) {
        return sessions.unlent().stream().anyMatch(session -> session.failedFor(lease) && session.isDisconnected());
    }

    @Override
    public Optional<Failures.Reason> reasonOf(Throwable error) {
        if (Pools.foundDead(error)) {
            return Optional.of(Failures.Reason.FOUND_DEAD);
        }
        return inquiry.filter(way -> way.refusal(error) == DatabaseAnswer.Outcome.FULL)
                .map(way -> Failures.Reason.DATABASE_FULL);
    }

    @Override
    public OptionalLong lastUseOfAClosedConnection() {
        return sessions.unlent().stream()
                .filter(Session::isDisconnected)
                .mapToLong(Session::vacatedAt)
                .max();
    }

    @Override
    public void searchPipeline(Lease lease) {
        Optional.ofNullable(WorkTracker.of(lease))
                .map(WorkTracker::borrower)
                .or(() -> Optional.ofNullable(lease.subscriber()).map(Link::of))
                .map(UsersCode::below)
                .ifPresent(found -> lease.learn(known -> known.withInPipeline(found)));
    }

    @Override
    public Optional<Inquiry> inquiry() {
        return inquiry;
    }

    private static Optional<Session> session(Lease lease) {
        Grant grant = lease.grant();
        return grant != null && grant.slot() instanceof Session session ? Optional.of(session) : Optional.empty();
    }

    private static SessionView view(Session session, int own, long now) {
        return new SessionView(
                session.eventLoop(), session.abandoned(own, now), session.undelivered(), session.partialBytes());
    }
}
