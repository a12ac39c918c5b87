package io.poolwatch.internal.live.inspect;

import static java.util.Objects.requireNonNull;

import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseListener;
import io.poolwatch.Loss;
import io.poolwatch.PoolAdvice;
import io.poolwatch.Report;
import io.poolwatch.internal.diagnose.Causes;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.live.ledger.LeaseEvents;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.LedgerView;
import io.poolwatch.internal.report.ReportFormatter;
import io.poolwatch.internal.report.ReportLog;
import io.poolwatch.internal.report.Reporter;
import io.poolwatch.sizing.Target;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Looks through the ledger in rounds, and reports what it finds. It runs only while there can be something to find.
 *
 * <p>A borrower's thread does no more than {@link #wake} it. One round runs at a time, so the checks keep their notes
 * without locks.
 */
public final class Inspector {

    private final Ledger ledger;
    private final PoolProbe pool;
    private final Recovery recovery;
    private final Supplier<Settings> settings;
    private final FinderTimer timer;
    private final ReportLog log;
    private final Diagnostician diagnostician;
    private final Reporter reporter;
    private final LeaseReports leaseReports;
    private final Leaks leaks;
    private final Suspects suspects;
    private final PoolGap gap;
    private final Starvation starvation;
    private final DatabaseWatch database;
    private final FailedBorrows failures;
    private final Incidents incidents;
    private final UsageWindows usage = new UsageWindows();
    private final TimeAccounts timeAccounts = new TimeAccounts();
    private final Cadence cadence = new Cadence();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** Something happened since the last round took its view. */
    private volatile boolean news;

    private boolean failedBefore;

    public Inspector(
            Ledger ledger,
            PoolProbe pool,
            Recovery recovery,
            Supplier<Settings> settings,
            FinderTimer timer,
            ReportLog log,
            LeaseListener listener) {
        this.ledger = ledger;
        this.pool = pool;
        this.recovery = recovery;
        this.settings = settings;
        this.timer = timer;
        this.log = log;
        this.reporter = new Reporter(log, listener);
        this.gap = new PoolGap(reporter, ledger.events());
        this.database = DatabaseWatch.of(pool.inquiry(), timer);
        this.incidents = new Incidents(settings, timer::wallClock);
        this.failures = new FailedBorrows(pool, ledger.events(), reporter, incidents, ledger.now());
        this.diagnostician = new Diagnostician(pool, gap, database, failures);
        this.leaseReports = new LeaseReports(reporter);
        this.leaks = new Leaks(ledger, pool, recovery, leaseReports);
        this.suspects = new Suspects(ledger, pool, leaks, leaseReports, database);
        this.starvation = new Starvation(reporter, database, incidents);
    }

    /** Makes sure that a round is coming. While one is, this costs a few reads. */
    public void wake() {
        if (!news) {
            news = true;
        }
        if (timer.droppedItsTasks()) {
            scheduled.set(false);
        }
        if (!scheduled.get()) {
            schedule(ledger.now(), Cadence.ROUND);
        }
    }

    public List<Report> reports() {
        return log.standing();
    }

    public Diagnosis diagnose() {
        return Causes.ofPool(examine()).diagnosis();
    }

    /** The pool as it is now, with what each holder waits for. */
    public PoolFacts examine() {
        return diagnostician.examine(ledger.view(), settings.get());
    }

    /** The cause of the starvation that is reported now, if there is one. */
    public Optional<Diagnosis> starvedBy() {
        return log.starvedBy();
    }

    /** The connections that the pool has lent to nobody. */
    public int lost() {
        return gap.lost();
    }

    public Incidents incidents() {
        return incidents;
    }

    /** Whether the pool has long been starved by something that only a restart cures. */
    public boolean needsARestart() {
        return starvation.needsARestart(ledger.now());
    }

    public PoolAdvice advise(Target target) {
        return Advisor.advise(usage.all(), ledger.counts(), target, usage.isStrained());
    }

    public TimeAccounts timeAccounts() {
        return timeAccounts;
    }

    /** The latest leaks that were reclaimed, as they were just before. */
    List<LeaseView> reclaimed() {
        return leaks.reclaimed();
    }

    private void schedule(long since, Duration pause) {
        if (!timer.isStopped() && scheduled.compareAndSet(false, true)) {
            cadence.expectRoundAt(since + pause.toNanos());
            timer.schedule(this::round, pause);
        }
    }

    private synchronized void round() {
        news = false;
        long start = ledger.now();
        boolean needsInspection = false;
        Duration pause = Cadence.ROUND;
        try {
            if (cadence.skipsRound(start, settings.get())) {
                // A lease that has ended keeps its request in memory until it is accounted for, so that never waits.
                needsInspection = true;
                timeAccounts.add(ledger.takeEnded(), start);
            } else if (timer.isStopped() || pool.isDisposed()) {
                incidents.finish();
            } else {
                LedgerView view = ledger.view();
                needsInspection = inspect(view, settings.get());
                if (needsInspection || news) {
                    cadence.restAfter(view);
                }
            }
        } catch (Throwable failure) {
            // A fault of ours, or of a logger, must not end the reporting for good.
            needsInspection = true;
            pause = Cadence.MAX_PAUSE;
            if (!failedBefore) {
                failedBefore = true;
                ReportLog.warnNow("An inspection failed. Poolwatch goes on, and does not log this again", failure);
            }
        } finally {
            scheduled.set(false);
            if (needsInspection || news) {
                // Counted from the start, a pause of the JVM within this round makes the next one late.
                schedule(start, pause);
            }
        }
    }

    /** Says whether there can be more to find even if nothing else happens. */
    private boolean inspect(LedgerView view, Settings options) {
        List<PoolCounts> pools = pool.counts();
        if (view.bypassed()
                && pools.stream().limit(1).anyMatch(own -> own.pending() == 0 && own.lent() <= view.accounted())) {
            ledger.caughtUp();
        }
        incidents.observe(view);
        Setup setup = pool.setup().protecting(options.protect());
        ReportFormatter formatter = new ReportFormatter(options.name(), view.counts(), setup);
        boolean gapPending = gap.check(view, pools, options);
        boolean failing = failures.check(view.now(), formatter, setup);
        List<Sighting> holders = diagnostician.sample(view, options);
        database.collect(holders, view.now());
        Supplier<PoolFacts> examined = () -> diagnostician.examine(view, holders, options);
        boolean starving = starvation.check(view, examined, options);

        leaseReports.withdrawOutdated(view.now());
        ledger.events().take().forEach(event -> report(event, formatter, view.now()));
        boolean leasesPending = leaks.check(view, formatter, options);
        suspects.check(holders, view.now(), examined, formatter, options);
        if (options.reclaim() && log.starvedBy().isPresent() && holders.stream().anyMatch(Suspects::mayBeLeaked)) {
            recovery.askForCollection();
        }
        timeAccounts.add(ledger.takeEnded(), view.now());
        usage.observe(view, hasFault(view, holders));
        boolean heldBack = log.flush(view.now());
        boolean calming = incidents.settle(starvation.isReported(), view.now());
        return leasesPending || gapPending || starving || failing || heldBack || calming || database.isAsking();
    }

    /** Whether something other than demand makes callers wait. */
    private boolean hasFault(LedgerView view, List<Sighting> holders) {
        if (starvation.isReported()) {
            return log.starvedBy()
                    .filter(cause -> cause != Diagnosis.TOO_MUCH_DEMAND)
                    .isPresent();
        }
        return view.counts().waiting() > 0
                && 2
                                * holders.stream()
                                        .filter(holder -> holder.obstacle() != null
                                                || holder.lease().leaked())
                                        .count()
                        > holders.size();
    }

    private void report(LeaseEvents.Event event, ReportFormatter formatter, long now) {
        LeaseFacts lease = event.lease().view(now).facts();
        switch (event.kind()) {
            case RESCUED -> {
                Loss loss = requireNonNull(event.loss());
                reporter.aboutRescue(formatter.rescued(lease, loss), lease, loss);
            }
            case OPEN_TRANSACTION ->
                reporter.aboutLease(
                        pool.broke(event.lease()) ? formatter.broken(lease) : formatter.openTransaction(lease), lease);
            case OUTSIDE_TRANSACTION -> reporter.aboutLease(formatter.outsideTransaction(lease), lease);
            case REPLACED -> reporter.aboutReplacement(formatter.replaced(lease), lease);
            default -> reporter.aboutLease(formatter.takenBack(lease), lease);
        }
    }
}
