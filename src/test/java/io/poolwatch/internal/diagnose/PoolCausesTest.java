package io.poolwatch.internal.diagnose;

import static io.poolwatch.internal.diagnose.Sketch.ms;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.Usage;
import io.poolwatch.internal.facts.Blockage;
import io.poolwatch.internal.facts.BusyLoop;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.Twins;
import io.poolwatch.internal.facts.Unlent;
import io.poolwatch.internal.facts.WaitState;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The bounds of the causes that lie in the pool and its demand. */
class PoolCausesTest {

    private final Scene scene = new Scene();

    @ParameterizedTest
    @CsvSource({"7, BLOCKED_THREAD", "8, SLOW_QUERIES"})
    void silentStatementsFromTheLineOfABlockedMapperAreProbablyBlockedToo(int line, Diagnosis expected) {
        Sketch mapping = Sketch.owned();
        mapping.reading("SELECT id FROM book").inUserCode = true;
        Blockage join = new Blockage("loop-1", new Frame("com.example.Shop", "map", "Shop.java", 9), "Future.join");
        scene.add(mapping, WaitState.BLOCKED_THREAD, join, 5000);
        for (int i = 0; i < 3; i++) {
            Sketch silent = new Sketch(Sketch.at("Shop", line), null, Custody.UNKNOWN);
            silent.running("SELECT id FROM book");
            scene.add(silent, WaitState.DATABASE, null, 5000);
        }

        assertThat(scene.verdict().diagnosis()).isEqualTo(expected);
        assertThat(Scene.isHedged(scene.verdict())).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"0, 0, false", "1, 2, false", "2, 2, true", "1, 1, true"})
    void lostConnectionsExplainAPoolFromHalfOfIt(int lost, int unseen, boolean shown) {
        scene.unlent = new Unlent(lost, unseen, Optional.empty(), List.of());
        assertThat(scene.shows(new LostInsideThePool())).isEqualTo(shown);
        assertThat(Causes.ofDamage(scene.view()).isPresent()).isEqualTo(lost > 0);
    }

    @ParameterizedTest
    @CsvSource({"9, 1, 2", "3, 1, 1", "9, 5, 4"})
    void aConnectionIsInHandoverIfNobodyHasItAndItsCallerHasLeftTheQueue(int waiters, int handedOut, int expected) {
        scene.add(Sketch.ownerless());
        scene.ask(waiters);
        scene.unlent = new Unlent(1, 1, Optional.empty(), List.of());
        scene.pools = List.of(new PoolCounts(20, 3 + 2 * handedOut, waiters == 9 ? 5 : 2));
        assertThat(scene.view().inHandover()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "2, 2, 2, 0, 1, 0, true",
        "2, 2, 2, 0, 0, 1, true",
        "2, 2, 2, 0, 0, 0, false",
        "2, 2, 1, 0, 1, 0, false",
        "4, 2, 2, 0, 1, 0, false",
        "2, 4, 4, 0, 1, 0, false",
        "2, 4, 4, 1, 1, 0, true"
    })
    void anInnerPoolIsBlamedIfItIsEmptyWhileTheOuterHasRoom(
            int outerLent, int size, int lent, int pending, int waiters, int gaveUp, boolean shown) {
        scene.pools = List.of(new PoolCounts(4, outerLent, 0), new PoolCounts(size, lent, pending));
        scene.ask(waiters);
        scene.usage = new Usage(0, 0, gaveUp, 0, 0, 0, 0);
        assertThat(scene.shows(new PoolInsideAPool())).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 2500, 0, 0, true",
        "1, 2499, 0, 0, false",
        "2, 2500, 0, 0, false",
        "1, 0, 3, 2, true",
        "1, 0, 4, 2, false"
    })
    void callersWhoWaitOrFailBesideAHalfEmptyPoolCannotConnect(
            int held, int waited, int asked, int gaveUp, boolean shown) {
        scene.add(held, WaitState.NOTHING, null, 0);
        scene.pools = List.of(new PoolCounts(4, held, 1));
        scene.usage = new Usage(asked, 0, gaveUp, 9, 0, 0, 0);
        scene.ask(1);
        scene.pass(waited);
        assertThat(scene.shows(new CannotConnect())).isEqualTo(shown);
    }

    @Test
    void withNoPoolInSightCannotConnectIsAGuessThatOneHolderRefutes() {
        scene.lastFailure = "IllegalStateException";
        scene.ask(1);
        scene.pass(2500);
        assertThat(scene.verdict())
                .matches(Scene::isHedged)
                .extracting(Verdict::leads)
                .isEqualTo(List.of());
        scene.usage = new Usage(1, 0, 1, 0, 0, 0, 0);
        assertThat(Scene.leads(scene.verdict())).containsExactly("last error: IllegalStateException");
        scene.pools = List.of(new PoolCounts(4, 0, 1));
        assertThat(scene.verdict().sentence()).isEqualTo(Diagnosis.CANNOT_CONNECT.summary());
        scene.pools = List.of();
        scene.add(Sketch.ownerless());
        assertThat(scene.shows(new CannotConnect())).isFalse();
    }

    /** The callers who queue ask just before the one who is served, and then wait as long as the row says. */
    @ParameterizedTest
    @CsvSource({
        "3, 2500, 9, 2500, 3 connections",
        "1, 2500, 9, 2499, 1 connection",
        "1, 2500, 9, 2500, ",
        "3, 2499, 0, 0, ",
    })
    void callersWhoAreOvertakenHangInValidation(int hung, long overtakenBy, int queue, long queuedFor, String shown) {
        scene.ask(hung);
        scene.pass(overtakenBy);
        scene.ask(queue);
        scene.newestServedAsk = ms(overtakenBy);
        scene.pass(queuedFor);
        scene.add(new Sketch(Sketch.SHOP, null, Sketch.MANAGED));
        scene.pools = List.of(new PoolCounts(4, hung + 1, queue));
        scene.usage = new Usage(100, 100, 0, 100, 0.1, 0, 0);

        assertThat(new CannotConnect().ofPool(scene.view()).map(Verdict::sentence))
                .isEqualTo(Optional.ofNullable(shown)
                        .map(which -> "Cannot connect: likely, the pool's validation of " + which + " gets no answer"));
    }

    @Test
    void aValidationThatHangsIsBlamedOnlyIfThePoolDoesNotTurnOver() {
        scene.ask(3);
        scene.pass(2500);
        scene.pools = List.of(new PoolCounts(4, 3, 0));
        scene.usage = new Usage(0, 0, 0, 4, 0, 0, 0);
        assertThat(scene.verdict().sentence())
                .isEqualTo("Cannot connect: likely, the pool's validation of its connections gets no answer");
        scene.usage = new Usage(0, 0, 0, 5, 0, 0, 0);
        assertThat(scene.shows(new CannotConnect())).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "4, 1, 0, 0, 1, 249, true",
        "4, 1, 0, 0, 1, 250, false",
        "4, 1, 0, 0, 0, 0, false",
        "4, 0, 1, 1, 1, 0, true",
        "4, 0, 1, 0, 1, 0, false",
        "4, 0, 0, 1, 1, 0, false",
        "3, 0, 1, 1, 1, 0, true",
        "2, 0, 1, 1, 1, 0, false"
    })
    void demandIsTooMuchIfAFullPoolTurnsOverQuickly(
            int held, int waiters, int queued, int gaveUp, int holds, int age, boolean shown) {
        scene.add(held, WaitState.DATABASE, null, 0);
        scene.ask(waiters);
        scene.usage = new Usage(9, queued, gaveUp, holds, 0, 0, 0);
        scene.pass(age);
        assertThat(scene.shows(new TooMuchDemand())).isEqualTo(shown);
    }

    @Test
    void connectionsInHandoverCountAsInUse() {
        scene.add(1, WaitState.DATABASE, null, 0);
        scene.ask(5);
        scene.usage = new Usage(9, 9, 0, 9, 0, 0, 0);
        scene.pools = List.of(new PoolCounts(4, 4, 2));
        assertThat(scene.verdict().diagnosis()).isEqualTo(Diagnosis.TOO_MUCH_DEMAND);
        scene.pools = List.of(new PoolCounts(4, 4, 5));
        assertThat(scene.verdict().sentence())
                .isEqualTo("Can't tell: the pool has lent 3 connections that this watcher did not see");
    }

    @ParameterizedTest
    @CsvSource({
        "4, 0, 4, 20, TOO_MUCH_DEMAND",
        "2, 2, 4, 20, TOO_MUCH_DEMAND",
        "4, 2, 3, 20, TOO_MUCH_DEMAND",
        "0, 0, 4, 20, TOO_MUCH_DEMAND",
        "0, 0, 4, 250, UNKNOWN",
        "2, 2, 2, 20, UNKNOWN",
        "0, 0, 1, 20, CANNOT_CONNECT"
    })
    void aPoolThatIsCaughtBetweenBorrowersIsJudgedByTheMomentBefore(
            int lent, int held, int busyJustNow, int holdMillis, Diagnosis expected) {
        scene.ask(9);
        scene.pass(2500);
        scene.add(held, WaitState.DATABASE, null, 0);
        scene.usage = new Usage(8, 8, 0, 8, 8 * holdMillis / 1000.0, 0, 0);
        scene.pools = List.of(new PoolCounts(4, lent, 9));
        scene.busyJustNow = busyJustNow;

        assertThat(scene.verdict().diagnosis()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"0, CANNOT_CONNECT", "4, TOO_MUCH_DEMAND"})
    void theMomentBeforeDoesNotSpeakForAPoolThatHasEmptiedWhileCallersFail(int lent, Diagnosis expected) {
        scene.ask(9);
        scene.pass(2500);
        scene.usage = new Usage(8, 8, 1, 8, 0.1, 0, 0);
        scene.pools = List.of(new PoolCounts(4, lent, 9));
        scene.busyJustNow = 4;

        assertThat(scene.verdict().diagnosis()).isEqualTo(expected);
    }

    @Test
    void connectionsThatAreLostOrInHandoverAreNotCalledUnseen() {
        scene.add(Sketch.ownerless());
        scene.ask(1);
        scene.unlent = new Unlent(1, 0, Optional.empty(), List.of());
        scene.pools = List.of(new PoolCounts(6, 6, 0));
        assertThat(scene.verdict().sentence()).isEqualTo(Diagnosis.UNKNOWN.summary());
    }

    @ParameterizedTest
    @CsvSource({"3, true, sure", "2, true, no", "10, false, likely", "9, false, no"})
    void poolsAreTooManyIfAFewWereAbandonedOrManyHaveOneAddress(int pools, boolean abandoned, String expected) {
        scene.twins = new Twins(pools, 2 * pools, abandoned, "Reports.run");

        assertThat(Causes.ofDamage(scene.view())
                        .map(it -> Scene.isHedged(it) ? "likely" : "sure")
                        .orElse("no"))
                .isEqualTo(expected);
    }

    @Test
    void busyEventLoopsHideWhatTheDatabaseDoes() {
        scene.add(3, WaitState.DATABASE, new BusyLoop("loop-1"), 5000);
        scene.fill();
        assertThat(scene.verdict().diagnosis()).isEqualTo(Diagnosis.UNKNOWN);
        assertThat(Scene.leads(scene.verdict())).startsWith("thread: 3 x loop-1");
    }

    @ParameterizedTest
    @CsvSource({"2, false, go by the holders", "3, false, skips their end", "3, true, throws an Error"})
    void transactionsOfUnknownOwnersAreNamedWithNoCause(int open, boolean jooq, String fix) {
        IntStream.range(0, open)
                .forEach(i -> scene.add(new Sketch(jooq ? Scene.JOOQ : Sketch.SHOP, null, Custody.UNKNOWN).begun()));
        scene.fill();
        assertThat(scene.verdict().diagnosis()).isEqualTo(Diagnosis.UNKNOWN);
        assertThat(scene.verdict().fix()).contains(fix);
    }

    @Test
    void theThreeCommonestLeadsAreShownWithTheirCounts() {
        Verdict verdict =
                Verdict.of(Diagnosis.LEAK, "").leads("at", List.of("a", "b", "c", "c", "d", "d", "d"), text -> text);
        assertThat(Scene.leads(verdict)).containsExactly("at: 3 x d", "at: 2 x c", "at: a");
    }

    @Test
    void timesCountsAndRowsAreWrittenPlainly() {
        assertThat(Stream.of(999L, 1000L, 61_250L).map(millis -> Text.time(ms(millis))))
                .containsExactly("999 ms", "1.0 s", "61.3 s");
        assertThat(Text.count(1, "row")).isEqualTo("1 row");
        assertThat(Text.row("scope", "a\nb")).isEqualTo("\n  scope        a b");
        LeaseFacts unnamed = new Sketch(Scene.JOOQ, "job", Sketch.PROVABLE).facts();
        assertThat(List.of(Text.where(unnamed), Text.origin(unnamed))).containsExactly("in job", "jOOQ in job");
        assertThat(Text.origin(new Sketch(Origins.UNKNOWN, " ", Sketch.PROVABLE).facts()))
                .isEqualTo("unknown code");
    }
}
