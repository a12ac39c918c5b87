package io.poolwatch.internal.live.inspect;

import io.poolwatch.Loss;
import io.poolwatch.Report;
import io.poolwatch.internal.database.Inquiry;
import io.poolwatch.internal.facts.DriverState;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Failures;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.report.ReportLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.test.scheduler.VirtualTimeScheduler;

/** An inspector over a pool whose answers the test sets, in virtual time. A round comes every 50 ms. */
public final class Rounds implements PoolProbe, Recovery {

    public static final Settings SETTINGS =
            new Settings("", Duration.ofSeconds(30), Duration.ofSeconds(5), false, false, true, false, false);

    public final Desk desk = new Desk(2);
    public final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    public final FinderTimer timer = new FinderTimer(time);
    public final Map<Lease, Loss> losses = new HashMap<>();
    public final Map<Lease, PoolProbe.Nested> nested = new HashMap<>();
    public final List<Lease> back = new ArrayList<>();
    public final List<Lease> buffered = new ArrayList<>();
    public Settings settings = SETTINGS;
    public final ReportLog log = new ReportLog(() -> settings);
    public final Inspector inspector = new Inspector(desk.ledger, this, this, () -> settings, timer, log, desk);
    public List<PoolCounts> pools = List.of();
    public SessionView session;
    public boolean reclaims = true;
    public int rounds;
    public int collections;
    public int nestingSearches;

    public Rounds() {
        desk.onNews = inspector::wake;
    }

    public void pass(long millis) {
        for (long left = millis; left > 0; left -= 50) {
            desk.pass(Math.min(50, left));
            time.advanceTimeBy(Duration.ofMillis(Math.min(50, left)));
        }
    }

    public List<Report.Kind> standing() {
        return inspector.reports().stream().map(Report::kind).toList();
    }

    @Override
    public Setup setup() {
        return Setup.UNKNOWN;
    }

    @Override
    public long sessionId(Lease lease) {
        return DriverState.NO_ID;
    }

    @Override
    public boolean broke(Lease lease) {
        return false;
    }

    @Override
    public Optional<Failures.Reason> reasonOf(Throwable error) {
        return Stream.of(Failures.Reason.values())
                .filter(reason -> reason.name().equals(error.getMessage()))
                .findFirst();
    }

    @Override
    public OptionalLong lastUseOfAClosedConnection() {
        return OptionalLong.empty();
    }

    @Override
    public void searchPipeline(Lease lease) {}

    @Override
    public Optional<Inquiry> inquiry() {
        return Optional.empty();
    }

    @Override
    public List<PoolCounts> counts() {
        return pools;
    }

    @Override
    public boolean isDisposed() {
        rounds++;
        return false;
    }

    @Override
    public Optional<Execution> cancelledBy(LeaseView holder) {
        return Optional.empty();
    }

    @Override
    public boolean hasBack(Lease lease) {
        return back.contains(lease);
    }

    @Override
    public Map<Lease, PoolProbe.Nested> nestedBorrows(List<LeaseView> holders, List<Lease> waiters, long now) {
        nestingSearches++;
        return holders.stream()
                .map(LeaseView::lease)
                .filter(nested::containsKey)
                .collect(Collectors.toMap(lease -> lease, nested::get));
    }

    @Override
    public boolean hasRowsInBuffer(LeaseView holder) {
        Lease lease = holder.lease();
        return buffered.contains(lease);
    }

    @Override
    public Optional<SessionView> sessionOf(LeaseView holder, long now) {
        return Optional.ofNullable(session);
    }

    @Override
    public List<SessionView> unlentSessions(long now) {
        return Stream.ofNullable(session).toList();
    }

    @Override
    public Optional<Loss> lossOf(LeaseView holder, List<LeaseView> holders) {
        return Optional.ofNullable(losses.get(holder.lease()));
    }

    @Override
    public void askForCollection() {
        collections++;
    }

    @Override
    public boolean reclaim(LeaseView leak) {
        return reclaims && desk.ledger.seize(leak.lease(), leak.loss() != null);
    }
}
