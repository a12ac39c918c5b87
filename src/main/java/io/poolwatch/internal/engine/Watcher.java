package io.poolwatch.internal.engine;

import static java.util.Objects.requireNonNull;

import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseInfo;
import io.poolwatch.LeaseListener;
import io.poolwatch.Report;
import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.live.inspect.FinderTimer;
import io.poolwatch.internal.live.inspect.Inspector;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Listeners;
import io.poolwatch.internal.live.origin.CallSite;
import io.poolwatch.internal.live.origin.LineBudget;
import io.poolwatch.internal.live.probe.LivePool;
import io.poolwatch.internal.live.probe.Losses;
import io.poolwatch.internal.live.wrap.Borrows;
import io.poolwatch.internal.live.wrap.Diversion;
import io.poolwatch.internal.live.wrap.Sessions;
import io.poolwatch.internal.protect.Protection;
import io.poolwatch.internal.protect.Reclaimer;
import io.poolwatch.internal.report.ReportLog;
import io.poolwatch.internal.sql.Dialect;
import io.poolwatch.internal.upstream.Compatibility;
import io.poolwatch.internal.upstream.Pools;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** The engine behind one watched pool: it wraps its borrows, and owns its ledger and its inspector. */
public final class Watcher {

    private static final int MAX_ALERTED_HOLDERS = 100;

    private final AtomicReference<Settings> settings;
    private final FinderTimer timer;
    private final ReportLog log;
    private final Listeners listeners;
    private final Ledger ledger;
    private final Inspector inspector;
    private final Borrows borrows;
    private final LivePool pool;
    private final LineBudget lines;
    private final AtomicBoolean warnedOfPool = new AtomicBoolean();

    private volatile boolean used;
    private volatile Runnable onStop = () -> {};

    /** The scheduler is the user's clock and timer, or null for a thread of our own. */
    public Watcher(ConnectionFactory factory, Settings initial, @Nullable Scheduler scheduler) {
        settings = new AtomicReference<>(initial);
        timer = new FinderTimer(scheduler);
        lines = new LineBudget(timer::now);
        log = new ReportLog(this::settings);
        listeners = new Listeners(this::listenerFailed);
        Sessions sessions = new Sessions();
        pool = new LivePool(factory, sessions);
        ledger = new Ledger(pool.capacity(), timer::now, listeners, this::wake);
        listeners.add(new LeaseListener() {
            @Override
            public void reported(Report report) {
                LeaseInfo lease = report.lease();
                if (lease != null && report.kind() != Report.Kind.RESCUED) {
                    lines.alert(lease.scope().orElse(""));
                    if (report.kind() == Report.Kind.LEAK && lease.site().isEmpty()) {
                        lines.missedALine();
                    }
                } else if (report.kind() == Report.Kind.STARVED && report.diagnosis() != Diagnosis.TOO_MUCH_DEMAND) {
                    ledger.view().holders().stream()
                            .limit(MAX_ALERTED_HOLDERS)
                            .forEach(
                                    holder -> lines.alert(holder.facts().label().orElse("")));
                }
            }
        });
        pool.register(ledger);
        Protection protection = new Protection(ledger, timer, this::warn, Pools.hasReleaseHook(factory));
        borrows = new Borrows(factory, ledger, sessions, this::settings, protection, lines);
        Reclaimer reclaimer = new Reclaimer(protection);
        inspector = new Inspector(ledger, pool, reclaimer, this::settings, timer, log, listeners);
        Compatibility.checkOnce().ifPresent(this::warn);
    }

    /** Whether the next borrow should come with its call site. The first always does, to see if a pool is calling. */
    public boolean wantsCallSite() {
        return !used || takesLine();
    }

    /** Whether the line of the call that is being made now should be taken. Each yes uses up some of the budget. */
    public boolean takesLine() {
        return borrows.takesLine();
    }

    /** Whether a recent report has lifted the budget for lines. */
    public boolean takesEveryLine() {
        return settings().callSites() && lines.isAlert();
    }

    /** Watches each subscription to what a factory's {@code create()} gave. */
    public Mono<Connection> watch(Publisher<? extends Connection> create, @Nullable CallSite caller) {
        if (!used) {
            used = true;
        }
        Mono<Connection> source = Mono.fromDirect(create);
        if (caller != null && caller.isPool()) {
            // A pool keeps its connections for good, so every one of them would look leaked.
            ledger.markBypassed();
            if (warnedOfPool.compareAndSet(false, true)) {
                warn("This watcher is inside a pool, where it sees no borrows, so it does nothing. Put it in front,"
                        + " as in r2dbc:poolwatch:pool:... Under Spring Boot, the dependency alone does that");
            }
            return source;
        }
        return borrows.watch(source, caller);
    }

    public Ledger ledger() {
        return ledger;
    }

    public Inspector inspector() {
        return inspector;
    }

    public Settings settings() {
        return requireNonNull(settings.get());
    }

    public void configure(UnaryOperator<Settings> change) {
        settings.updateAndGet(change);
        ledger.events().announce();
    }

    public void addListener(LeaseListener listener) {
        listeners.add(listener);
    }

    /** Stops inspecting, and ends our thread. Borrows still pass through. */
    public void stop() {
        timer.stop();
        inspector.incidents().finish();
        onStop.run();
    }

    public void onStop(Runnable action) {
        onStop = action;
    }

    public boolean isStopped() {
        return timer.isStopped();
    }

    /** How many connections wait in the pool with their sockets open. Nothing if the pool does not say. */
    public OptionalInt idleConnections() {
        return pool.idleConnections();
    }

    public boolean isPoolClosed() {
        return pool.isDisposed();
    }

    public void divert(Diversion diversion) {
        borrows.diversions().add(diversion);
    }

    public void stopDiverting(Diversion diversion) {
        borrows.diversions().remove(diversion);
    }

    /** A watcher for diverted borrows from the same factory. It keeps a ledger, and only observes. */
    public Watcher scratch(ConnectionFactory factory) {
        Watcher scratch = new Watcher(factory, settings().withProtect(false).withReclaim(false), null);
        scratch.stop();
        return scratch;
    }

    /** The holders, each after a look at its pipeline. */
    public List<LeaseView> holdersWithLosses() {
        List<LeaseView> holders = ledger.view().holders();
        holders.forEach(
                holder -> holder.lease().markLoss(Losses.of(holder, holders).orElse(null)));
        return ledger.view().holders();
    }

    /** Whether the signals of one subscriber are seen to go on to another. */
    public static boolean leadsTo(Object subscriber, Object end) {
        return Link.of(subscriber).stream().anyMatch(link -> link.node() == end);
    }

    /** Whether a thread is seen to wait for this subscriber's outcome in {@code block()}. */
    public static boolean endsInBlock(Object subscriber) {
        return Link.of(subscriber).stream().anyMatch(Link::isBlocking);
    }

    public Dialect dialectOf(Connection connection) {
        return borrows.dialectOf(connection);
    }

    private void wake() {
        inspector.wake();
    }

    private void warn(String warning) {
        log.warnLater(warning, null);
        wake();
    }

    private void listenerFailed(Throwable failure) {
        log.warnLater("A lease listener failed, and hears no more", failure);
        wake();
    }
}
