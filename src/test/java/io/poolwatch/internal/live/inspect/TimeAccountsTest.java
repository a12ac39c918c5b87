package io.poolwatch.internal.live.inspect;

import static io.poolwatch.internal.live.ledger.Desk.ms;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.ScopeDetails;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimeAccountsTest {

    private static final String SHOP = "Shop.run (Shop.java:7)";

    private final Desk desk = new Desk(2);
    private final TimeAccounts accounts = new TimeAccounts();

    @Test
    void endedAndCurrentHoldsOfAnOriginAreSummed() {
        Lease lease = desk.ask();
        desk.pass(8);
        desk.grant(lease, Custody.UNKNOWN);
        desk.pass(24);
        desk.run(lease, "SELECT 1");
        desk.pass(40);
        desk.giveBack(lease);
        desk.run(desk.lend(), "SELECT 1");
        desk.pass(6);

        OriginTime time = top(5).get(SHOP);
        assertThat(List.of(time.borrows(), time.heldNanos(), time.sqlNanos())).containsExactly(2L, ms(70), ms(46));
        assertThat(time.holds().percentile(0.5)).isCloseTo(ms(64), within(ms(3)));
        assertThat(time.waits().percentile(0.5)).isCloseTo(ms(8), within(ms(1) / 2));
    }

    @Test
    void aHoldLongerThanTheWindowCountsOnlyItsShare() {
        Lease lease = desk.lend();
        desk.pass(450_000);
        desk.run(lease, "SELECT 1");
        desk.pass(150_000);
        assertThat(top(1).get(SHOP))
                .extracting(OriginTime::heldNanos, OriginTime::sqlNanos)
                .containsExactly(ms(300_000), ms(75_000));
    }

    @Test
    void theLongestHoldersComeFirstAndTheRestAreOneRow() {
        for (int line = 1; line <= 4; line++) {
            hold(Desk.at("Shop", line), "", "SELECT 1", line);
        }
        assertThat(top(2).entrySet())
                .extracting(Map.Entry::getKey, entry -> entry.getValue().heldNanos())
                .containsExactly(
                        tuple("Shop.run (Shop.java:4)", ms(4)),
                        tuple("Shop.run (Shop.java:3)", ms(3)),
                        tuple(TimeAccounts.OTHERS, ms(3)));
    }

    @Test
    void eachMinuteIsForgottenFiveMinutesAfterItBegan() {
        for (long pause : new long[] {59_999, 1, 239_999}) {
            desk.giveBack(desk.lend());
            top(1);
            desk.pass(pause);
        }
        assertThat(top(1).get(SHOP).borrows()).isEqualTo(3);
        desk.pass(1);
        assertThat(top(1).get(SHOP).borrows()).isOne();
    }

    @Test
    void aSkippedLineIsToldFromItsScopeAndStatementUnlessTwoLinesShareThem() {
        Origins skipped = Desk.from(Origin.SKIPPED);
        hold(Desk.SHOP, "a", "SELECT x", 1);
        hold(Desk.at("Shop", 7), "a", "SELECT x", 1);
        hold(skipped, "a", "SELECT x", 10);
        hold(skipped, "a", "SELECT y", 100);
        hold(skipped, "b", "SELECT x", 1000);
        hold(Desk.at("Other", 1), "a", "SELECT x", 2);
        hold(skipped, "a", "SELECT x", 200);

        assertThat(top(9).entrySet())
                .extracting(Map.Entry::getKey, entry -> entry.getValue().heldNanos())
                .containsExactly(
                        tuple("unknown code in b", ms(1000)),
                        tuple("unknown code in a", ms(300)),
                        tuple(SHOP, ms(12)),
                        tuple("Other.run (Other.java:1)", ms(2)));
    }

    @Test
    void borrowsWithNoLineAreKeptApartByTheirScopes() {
        hold(Origins.UNKNOWN, "a", "SELECT x", 2);
        hold(Origins.UNKNOWN, "b", "SELECT x", 1);
        assertThat(top(9).keySet()).containsExactly("unknown code in a", "unknown code in b");
    }

    @Test
    void withCallSitesOffTheHandlerIsWorkedOutOnceForAllBorrowsOfAKind() {
        AtomicInteger asked = new AtomicInteger();
        ScopeDetails request = new ScopeDetails() {
            @Override
            public String label() {
                return "GET /books";
            }

            @Override
            public Origin handler() {
                asked.incrementAndGet();
                return Origin.ofMethod("com.example.Books", "all");
            }
        };
        IntStream.range(0, 100)
                .forEach(i -> desk.giveBack(desk.lend(Origins.UNKNOWN, new Scope(request), Desk.PROVABLE)));

        assertThat(top(9).get("Books.all").borrows()).isEqualTo(100);
        assertThat(asked).hasValue(1);
    }

    @Test
    void aMinuteNamesAtMost1200Origins() {
        IntStream.rangeClosed(1, 1202).forEach(line -> hold(Desk.at("Shop", line), "", "SELECT x", 1));
        hold(Desk.SHOP, "", "SELECT x", 1);
        Map<String, OriginTime> top = top(2000);
        assertThat(top.size()).isEqualTo(1201);
        assertThat(top.get(SHOP).borrows()).isEqualTo(2);
        assertThat(List.copyOf(top.keySet()).get(1200)).isEqualTo(TimeAccounts.OTHERS);
    }

    @Test
    void aPercentileIsTheMiddleOfTheBucketThatReachesIt() {
        Histogram histogram = new Histogram();
        assertThat(histogram.percentile(0.5)).isZero();
        List.of(16_000L, 16_708L, 16_709L, 1_024_000L).forEach(histogram::record);
        Histogram twice = new Histogram();
        twice.addAll(histogram);
        twice.record(0);
        twice.addAll(twice);

        assertThat(Stream.of(0.0, 0.5, 0.75, 0.76).map(histogram::percentile))
                .containsExactly(16_000L, 16_000L, 17_448L, 1_024_000L);
        assertThat(Stream.of(0.2, 0.21).map(twice::percentile)).containsExactly(8_000L, 16_000L);
    }

    private void hold(Origins origins, String label, String sql, long millis) {
        Lease lease = desk.ran(desk.lend(origins, Desk.scope(label), Desk.PROVABLE), sql);
        desk.pass(millis);
        desk.giveBack(lease);
    }

    private Map<String, OriginTime> top(int most) {
        accounts.add(desk.ledger.takeEnded(), desk.now);
        return accounts.top(
                most,
                desk.ledger.view().holders().stream()
                        .map(LeaseView::facts)
                        .map(Holder::of)
                        .toList(),
                desk.now);
    }
}
