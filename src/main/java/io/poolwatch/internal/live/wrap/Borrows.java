package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.Ownership;
import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.live.ledger.Grant;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.Transaction;
import io.poolwatch.internal.live.origin.BlockingTask;
import io.poolwatch.internal.live.origin.CallSite;
import io.poolwatch.internal.live.origin.Callers;
import io.poolwatch.internal.live.origin.LineBudget;
import io.poolwatch.internal.sql.Dialect;
import io.poolwatch.internal.upstream.Jooq;
import io.poolwatch.internal.upstream.LateCancel;
import io.poolwatch.internal.upstream.Pools;
import io.poolwatch.internal.upstream.Role;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Puts the wrappers on the borrows from one factory. */
public final class Borrows {

    /** Reactor puts a subscriber of its own in front of a stranger's, and a router or a tracing hook adds more. */
    private static final int MAX_LINKS_TO_JOOQ = 16;

    private final Ledger ledger;
    private final Sessions sessions;
    private final Supplier<Settings> settings;
    private final Guard.Provider guards;
    private final LineBudget lines;
    private final Dialect factorysDialect;
    private final boolean hasOnePool;
    private final List<Diversion> diversions = new CopyOnWriteArrayList<>();

    public Borrows(
            ConnectionFactory factory,
            Ledger ledger,
            Sessions sessions,
            Supplier<Settings> settings,
            Guard.Provider guards,
            LineBudget lines) {
        this.ledger = ledger;
        this.sessions = sessions;
        this.settings = settings;
        this.guards = guards;
        this.lines = lines;
        factorysDialect = dialectOf(factory);
        hasOnePool = !Pools.countsOf(factory).isEmpty();
    }

    /** Watches each subscription to what a factory's {@code create()} gave. */
    public Mono<Connection> watch(Mono<Connection> source, @Nullable CallSite caller) {
        Origin origin =
                !settings.get().callSites() ? Origin.UNKNOWN : caller == null ? Origin.SKIPPED : caller.origin();
        boolean hooked = caller != null && caller.isHook();
        return PassThrough.mono(source, actual -> {
            if (!diversions.isEmpty() && isDiverted(source, caller, actual)) {
                return null;
            }
            Context context = actual.currentContext();
            if (BorrowSubscriber.isWatched(context, actual)) {
                ledger.markBypassed();
                return actual;
            }
            Origin outside = Callers.in(context);
            Origins origins = new Origins(origin, BlockingTask.orElse(outside, actual), Origin.UNKNOWN, "");
            Lease lease = ledger.ask(origins, scopeOf(actual, context), actual);
            if (lease == null) {
                return actual;
            }
            boolean wantsSite = hooked && outside == Origin.UNKNOWN;
            return settings.get().protect()
                    ? guards.guard(actual, this, lease, wantsSite)
                    : new BorrowSubscriber(actual, this, lease, wantsSite);
        });
    }

    /** Whether the line of the call that is being made now should be taken. Each yes uses up some of the budget. */
    public boolean takesLine() {
        return settings.get().callSites() && lines.allows();
    }

    public List<Diversion> diversions() {
        return diversions;
    }

    public static Dialect dialectOf(ConnectionFactory factory) {
        return dialectOf(() -> factory.getMetadata().getName(), Dialect.UNKNOWN);
    }

    /** A factory with no pool of its own may route to several kinds of database. */
    public Dialect dialectOf(Connection connection) {
        return hasOnePool && factorysDialect != Dialect.UNKNOWN
                ? factorysDialect
                : dialectOf(() -> connection.getMetadata().getDatabaseProductName(), factorysDialect);
    }

    /** Behind a decorator that hides its pool there may be another watcher, which must know that we have the borrow. */
    boolean mayHideAWatcher() {
        return !hasOnePool;
    }

    Ledger ledger() {
        return ledger;
    }

    /** Records a handover, and gives the handle for the borrower. */
    Connection grant(BorrowSubscriber subscriber, Connection connection, Object borrower, boolean wantsSite) {
        Lease lease = subscriber.lease;
        Connection physical = Pools.physical(connection);
        Session session = sessions.of(physical);
        Lease earlier = session.lendTo(lease);
        LateCancel lateCancel = Pools.onLateCancel(connection);
        // A pool lends a connection to one borrower at a time. Another factory may share one on purpose.
        if (earlier != null && lateCancel == LateCancel.TAKES_BACK) {
            ledger.returnedUnseen(earlier);
        }
        Transaction transaction = session.newTransaction(physical);

        Dialect dialect = dialectOf(connection);
        Ownership ownership = Ownership.upToUsingWhen(Link.of(borrower), ScopeSubscriber.of(lease.scope()));
        WorkTracker tracker = new WorkTracker(ledger, lease, dialect, session, borrower, ownership, transaction);
        Custody custody = ownership.custody();
        if (custody.managed()) {
            lease.defer(tracker);
        } else {
            lease.learn(known -> known.withConsumer(ownership.consumer()));
        }
        Grant grant = new Grant(connection, new WeakPipeline(tracker), lateCancel, transaction, session);
        tracker.guard = subscriber.guard(new Handover(lease, grant, physical));
        ledger.grant(lease, grant, custody, dialect);
        return new WatchedConnection(connection, tracker, wantsSite && takesLine());
    }

    /** The subscribers of jOOQ carry no context, so behind one the scope is that of the query's subscriber. */
    private static @Nullable Scope scopeOf(CoreSubscriber<?> borrower, Context context) {
        Scope scope = context.getOrDefault(Scope.class, null);
        if (scope != null || !Jooq.PRESENT) {
            return scope;
        }
        Link link = Link.of(borrower);
        for (int depth = 0; link != null && depth < MAX_LINKS_TO_JOOQ; depth++) {
            boolean jooqs = link.role() == Role.JOOQ;
            link = link.next();
            if (jooqs) {
                return link != null && link.node() instanceof CoreSubscriber<?> query
                        ? query.currentContext().getOrDefault(Scope.class, null)
                        : null;
            }
        }
        return null;
    }

    private boolean isDiverted(
            Mono<Connection> source, @Nullable CallSite caller, CoreSubscriber<? super Connection> borrower) {
        for (Diversion diversion : diversions) {
            Mono<Connection> instead = diversion.divert(source, caller, borrower);
            if (instead != null) {
                instead.subscribe(borrower);
                return true;
            }
        }
        return false;
    }

    private static Dialect dialectOf(Supplier<String> databaseName, Dialect otherwise) {
        try {
            return Dialect.of(databaseName.get());
        } catch (Throwable cannotSay) {
            return otherwise;
        }
    }
}
