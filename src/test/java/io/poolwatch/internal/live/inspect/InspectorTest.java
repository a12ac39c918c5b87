package io.poolwatch.internal.live.inspect;

import static io.poolwatch.internal.live.ledger.Desk.ms;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseInfo;
import io.poolwatch.Loss;
import io.poolwatch.Report;
import io.poolwatch.Snapshot;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.RecentPast;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Work;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** In which round a lease is reported, and when its report goes. */
class InspectorTest {

    private final Rounds rounds = new Rounds();
    private final Desk desk = rounds.desk;

    @Test
    void roundsRunOnlyWhileThereIsSomethingToWatch() {
        Lease lease = desk.lend();
        desk.lend().markLongLived();
        rounds.pass(200);
        assertThat(rounds.rounds).isEqualTo(4);
        desk.giveBack(lease);
        rounds.pass(500);
        assertThat(rounds.rounds).isEqualTo(5);
        assertThat(rounds.inspector.timeAccounts().top(1, List.of(), desk.now).values())
                .extracting(OriginTime::heldNanos)
                .containsExactly(ms(200));
        rounds.timer.stop();
        desk.lend();
        rounds.pass(500);
        assertThat(rounds.rounds).isEqualTo(5);
    }

    @Test
    void roundsAreSpacedOutAsTheLedgerGrows() {
        IntStream.range(0, 1000).forEach(i -> desk.lend());
        IntStream.range(0, 10_000).forEach(i -> desk.ask());
        rounds.pass(149);
        assertThat(rounds.rounds).isOne();
        rounds.pass(1);
        assertThat(rounds.rounds).isEqualTo(2);
    }

    @Test
    void aLeaseThatHasEndedIsAccountedForWhileInspectionsAreSpacedOut() {
        IntStream.range(0, 10_000).forEach(i -> desk.lend());
        rounds.pass(50);

        desk.giveBack(desk.lend());
        rounds.pass(50);

        assertThat(rounds.rounds).isOne();
        assertThat(rounds.inspector.timeAccounts().top(1, List.of(), desk.now).values())
                .extracting(OriginTime::borrows)
                .containsExactly(1L);
    }

    @Test
    void aLeakIsReportedAtItsSecondSightingAndWithdrawnIfItComesBack() {
        Lease leak = desk.leak();
        rounds.pass(50);
        assertThat(rounds.standing()).isEmpty();
        rounds.pass(50);
        assertThat(rounds.standing()).containsExactly(Report.Kind.LEAK);
        assertThat(desk.view(leak).confirmedLeak()).isTrue();
        rounds.pass(200);
        assertThat(rounds.rounds).isEqualTo(2);
        rounds.inspector.wake();
        rounds.pass(200);
        assertThat(rounds.rounds).isEqualTo(3);
        assertThat(desk.reports).hasSize(1);

        desk.giveBack(leak);
        rounds.pass(50);
        assertThat(rounds.standing()).isEmpty();
    }

    @Test
    void aLeakThatIsThenMarkedLongLivedIsWithdrawn() {
        Lease leak = desk.leak();
        rounds.pass(100);
        leak.markLongLived();
        rounds.inspector.wake();
        rounds.pass(50);
        assertThat(desk.reports).hasSize(1);
        assertThat(rounds.standing()).isEmpty();
    }

    @Test
    void aConnectionThatThePoolHasBackIsNeitherALeakNorOverdue() {
        rounds.settings = rounds.settings.withLimits(Duration.ofMillis(300), Duration.ofSeconds(5));
        rounds.back.addAll(List.of(desk.leak(), desk.owned()));
        rounds.pass(300);
        assertThat(rounds.back).extracting(Lease::state).containsOnly(LeaseState.RETURNED);
        assertThat(desk.reports).isEmpty();
    }

    @Test
    void aReclaimIsTriedAgainUntilItSucceedsAndItsReportStays() {
        rounds.settings = rounds.settings.withReclaim(true);
        rounds.reclaims = false;
        Lease leak = desk.leak();
        rounds.pass(200);
        assertThat(rounds.standing()).isEmpty();
        assertThat(rounds.inspector.reclaimed()).isEmpty();
        rounds.reclaims = true;
        rounds.pass(200);

        assertThat(leak.state()).isEqualTo(LeaseState.RECLAIMED);
        assertThat(rounds.inspector.reports())
                .singleElement()
                .extracting(Report::message)
                .asString()
                .contains("reclaimed    it is rolled back");
        assertThatThrownBy(new LeakCheck(desk.ledger, rounds.inspector, 0)::verify)
                .hasMessageStartingWith("Connection leak at Shop.java:7");
        new LeakCheck(desk.ledger, rounds.inspector, 1).verify();
    }

    @Test
    void onlyTheLatestHundredReclaimedLeaksAreKept() {
        rounds.settings = rounds.settings.withReclaim(true);
        IntStream.range(0, 101).forEach(i -> desk.leak());
        rounds.pass(100);
        assertThat(rounds.inspector.reclaimed())
                .extracting(LeaseView::id)
                .hasSize(100)
                .startsWith(2L);
        assertThat(rounds.inspector.reports()).extracting(Report::count).containsExactly(101L);
    }

    @Test
    void anOverflowIsForgottenOnceThePoolHasNoBorrowerBeyondTheLedgers() {
        Ledger ledger = rounds.desk.ledger;
        List<Lease> waiters =
                Stream.generate(rounds.desk::ask).takeWhile(Objects::nonNull).toList();
        waiters.forEach(waiter -> ledger.cancel(waiter, false));
        rounds.pools = List.of(new PoolCounts(2, 1, 0));
        rounds.pass(50);
        assertThat(ledger.view().bypassed()).isTrue();

        rounds.pools = List.of(new PoolCounts(2, 0, 0));
        rounds.pass(100);
        assertThat(ledger.view().bypassed()).isFalse();
    }

    @Test
    void aLossIsALeakUntilProtectionRescuesIt() {
        Lease lease = desk.owned();
        rounds.losses.put(lease, Loss.DROPPED_TRANSACTION);
        rounds.pass(100);
        assertThat(rounds.standing()).containsExactly(Report.Kind.LEAK);
        rounds.settings = rounds.settings.withProtect(true);
        rounds.inspector.wake();
        rounds.pass(50);
        assertThat(lease.state()).isEqualTo(LeaseState.RECLAIMED);
        assertThat(rounds.standing()).isEmpty();
        assertThat(rounds.inspector.reclaimed()).isEmpty();
    }

    @Test
    void eachKindOfIncidentGetsItsOwnReport() {
        desk.giveBack(desk.begin(desk.lend()));
        desk.ledger.cancel(desk.lend(), false);
        desk.ledger.events().rescued(desk.giveBack(desk.lend()), Loss.LOST_CANCEL);
        rounds.pass(50);
        assertThat(rounds.standing())
                .containsExactly(Report.Kind.OPEN_TRANSACTION, Report.Kind.TAKEN_BACK, Report.Kind.RESCUED);
    }

    @Test
    void aHoldIsOverdueAtItsLimitOnceAndGivesWayToAProvenLeak() {
        rounds.settings = rounds.settings.withLimits(Duration.ofMillis(500), Duration.ofSeconds(5));
        Lease lease = desk.owned();
        desk.owned().markLongLived();
        rounds.pass(450);
        assertThat(desk.reports).isEmpty();
        rounds.pass(50);
        assertThat(desk.reports).extracting(Report::diagnosis).containsExactly(Diagnosis.HELD_IDLE);
        assertThat(desk.reports.get(0).message())
                .startsWith("Connection held for 500 ms at Shop.java:7")
                .contains("overdue: a suspicion");
        rounds.pass(200);
        Desk.end(lease, ScopeEnd.CANCELLED);
        rounds.pass(100);
        assertThat(desk.reports).hasSize(2);
        assertThat(rounds.standing()).containsExactly(Report.Kind.LEAK);
    }

    @Test
    void aCleanupGetsThreeSecondsFromTheEndOfItsScope() {
        Lease lease = desk.lend(Desk.SHOP, Desk.scope("job"), Desk.MANAGED);
        rounds.pass(500);
        Desk.end(lease, ScopeEnd.CANCELLED);
        rounds.pass(3000);
        assertThat(desk.reports).isEmpty();
        rounds.pass(50);
        assertThat(desk.reports)
                .singleElement()
                .extracting(Report::message)
                .asString()
                .contains("it outlives its scope");
    }

    @Test
    void aHolderThatStandsStillIsLookedAtOnceASecondAndReportedWhenItsCauseShows() {
        rounds.settings = rounds.settings.withLimits(Duration.ofSeconds(30), Duration.ofMillis(200));
        Lease blocker = desk.owned();
        blocker.endWork(desk.run(blocker, "SELECT pg_advisory_lock(1)"), true, desk.now);
        Lease lease = desk.owned();
        Work work = desk.run(lease, "SELECT a FROM books");
        rounds.pass(300);
        lease.endWork(work, true, desk.now);
        desk.run(lease, "SELECT pg_advisory_lock(1)");
        rounds.pass(950);
        assertThat(desk.reports).isEmpty();
        rounds.pass(50);
        assertThat(desk.reports).extracting(Report::diagnosis).containsExactly(Diagnosis.LOCK_WAIT);
        assertThat(desk.reports.get(0).message()).contains("it stands still");
    }

    @Test
    void leaksWithALineAreGroupedByScopeAndThoseWithoutAlsoByStatement() {
        for (Origins origins : List.of(Desk.SHOP, Origins.UNKNOWN)) {
            for (String sql : List.of("SELECT a", "SELECT b")) {
                Desk.end(desk.ran(desk.lend(origins, Desk.scope("job"), Desk.PROVABLE), sql), ScopeEnd.CANCELLED);
            }
        }
        rounds.pass(100);
        assertThat(rounds.inspector.reports()).extracting(Report::count).containsExactly(2L, 1L, 1L);
        assertThat(rounds.inspector.diagnose()).isEqualTo(Diagnosis.LEAK);
        assertThat(new Snapshot(
                                desk.ledger.counts(),
                                desk.ledger.view().holders().stream()
                                        .map(view -> new LeaseInfo(view.facts()))
                                        .toList(),
                                Duration.ZERO)
                        .leakReports())
                .extracting(Report::count)
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void theRecentPastReachesAsFarBackAsTheStarvationLimit() {
        rounds.settings = rounds.settings.withLimits(Duration.ofSeconds(30), Duration.ofMillis(200));
        desk.owned();
        desk.leak();
        rounds.pass(250);
        assertThat(rounds.inspector.examine().recent().usage().asked()).isEqualTo(2);
        rounds.pass(50);
        RecentPast recent = rounds.inspector.examine().recent();
        assertThat(recent.usage().asked()).isZero();
        assertThat(recent.sightings()).containsExactly(entry(WaitState.NOTHING, 6));
        assertThat(recent.examples()).containsOnlyKeys(WaitState.NOTHING);
    }

    @Test
    void aRoundThatFailsIsTriedAgainASecondLater() {
        rounds.pools = null;
        desk.lend();
        rounds.pass(1000);
        assertThat(rounds.rounds).isOne();
        rounds.pools = List.of();
        rounds.pass(100);
        assertThat(rounds.rounds).isEqualTo(3);
    }
}
