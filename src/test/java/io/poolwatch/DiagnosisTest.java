package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.lab.db.Sql;
import io.poolwatch.testing.Db;
import io.poolwatch.testing.TestPool;
import io.r2dbc.spi.Connection;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class DiagnosisTest {

    private static final Duration LONG = Duration.ofSeconds(20);

    private final Finder finder = new Finder(2);
    private final WatchedConnectionFactory factory = finder.factory;
    private final Disposable.Composite callers = Disposables.composite();

    @AfterEach
    void close() {
        callers.dispose();
        finder.close();
    }

    @Test
    void aLeak() {
        finder.leak(Shape::row);
        finder.leak(Shape::row);
        start(1, () -> use(Shape::row));

        assertDiagnosis(Diagnosis.LEAK);
    }

    @Test
    void aLeakOfHalfThePool() {
        finder.leak(Shape::row);
        start(2, () -> use(connection -> delay(LONG)));

        assertDiagnosis(Diagnosis.LEAK);
    }

    @Test
    void eachSpellIsReported() {
        start(3, () -> use(connection -> delay(LONG)));
        finder.pass(Duration.ofSeconds(41));
        start(3, () -> use(connection -> delay(LONG)));
        finder.pass(Duration.ofSeconds(6));

        assertThat(finder.heard).extracting(Report::kind).containsExactly(Report.Kind.STARVED, Report.Kind.STARVED);
    }

    @Test
    void nestedBorrowingWithUsingWhenAndNoScope() {
        start(2, () -> use(first -> delay(Duration.ofMillis(1)).then(use(Shape::row))));

        assertDiagnosis(Diagnosis.NESTED_BORROWING);
    }

    @Test
    void nestedBorrowingWithFlatMap() {
        start(
                2,
                () -> factory.create()
                        .flatMap(first ->
                                Shape.closeAfter(delay(Duration.ofMillis(1)).then(use(Shape::row)), first)));

        assertDiagnosis(Diagnosis.NESTED_BORROWING);
    }

    @Test
    void nestedBorrowingThatLeavesRoomForItsInnerBorrows() {
        try (Finder larger = new Finder(4)) {
            Mono<Long> inner = Mono.usingWhen(
                    larger.factory.create(), c -> Mono.delay(Duration.ofMillis(20), larger.time), Connection::close);
            Disposable request = Flux.usingWhen(
                            larger.factory.create(),
                            c -> Flux.range(0, 2000).flatMap(i -> inner, 2000),
                            Connection::close)
                    .subscribe();

            larger.pass(Duration.ofSeconds(6));

            assertThat(larger.onlyMessage()).contains("Nested borrowing: likely");
            request.dispose();
        }
    }

    @Test
    void oneRequestThatFansOutIsNotNested() {
        start(1, () -> Poolwatch.scope(Flux.range(0, 5).flatMap(i -> use(connection -> delay(LONG)))));

        assertDiagnosis(Diagnosis.HELD_IDLE);
    }

    @Test
    void connectionsHeldIdleThoughTheyDoComeBack() {
        start(30, () -> use(connection -> Shape.row(connection).then(delay(Duration.ofSeconds(1)))));

        assertDiagnosis(Diagnosis.HELD_IDLE);
    }

    @Test
    void aSlowReaderIsNoSlowQuery() {
        start(
                3,
                () -> use(connection -> Flux.from(connection
                                .createStatement("SELECT * FROM SYSTEM_RANGE(1, 1000)")
                                .execute())
                        .concatMap(result -> result.map(row -> row.get(0)))
                        .concatMap(row -> delay(LONG))
                        .then()));

        assertDiagnosis(Diagnosis.SLOW_READER);
    }

    @Test
    void tooMuchDemandWhenTheQueueGrows() {
        start(1000, () -> use(connection -> delay(Duration.ofMillis(20))));

        assertDiagnosis(Diagnosis.TOO_MUCH_DEMAND);
    }

    @Test
    void tooMuchDemandAtEveryInstantOfAHandover() {
        TestPool preparing = new TestPool(
                Db.H2,
                2,
                pool -> pool.postAllocate(c -> delay(Duration.ofMillis(10)).then()));
        callers.add(preparing::close);
        WatchedConnectionFactory watched = Poolwatch.watch(preparing.pool, Finder.QUIET.withScheduler(finder.time));
        start(1000, () -> Mono.usingWhen(watched.create(), c -> delay(Duration.ofMillis(20)), Connection::close));
        finder.pass(Duration.ofSeconds(6));

        for (int millis = 0; millis < 30; millis++) {
            finder.time.advanceTimeBy(Duration.ofMillis(1));
            assertThat(watched.diagnose()).isEqualTo(Diagnosis.TOO_MUCH_DEMAND);
        }
    }

    @Test
    void tooMuchDemandWhenATimeoutKeepsTheQueueShort() {
        start(
                1,
                () -> Flux.interval(Duration.ofMillis(5), finder.time)
                        .flatMap(i -> Mono.usingWhen(
                                        factory.create().timeout(Duration.ofMillis(100), finder.time),
                                        c -> delay(Duration.ofMillis(20)),
                                        Connection::close)
                                .onErrorComplete()));

        assertDiagnosis(Diagnosis.TOO_MUCH_DEMAND);
    }

    @Test
    void itCannotTellAnIdleHolderWithNoKnownOwnerFromALeak() {
        List<Connection> kept =
                List.of(factory.create().block(), factory.create().block());
        start(1, () -> use(Shape::row));

        assertDiagnosis(Diagnosis.UNKNOWN);
        Reference.reachabilityFence(kept);
    }

    @Test
    void aBatchJobWhoseQueueMovesIsNotStarved() {
        start(1, () -> Flux.range(0, 1000).flatMap(i -> use(connection -> delay(Duration.ofMillis(20))), 8));

        finder.pass(Duration.ofSeconds(11));

        assertThat(factory.counts().released()).isEqualTo(1000);
        assertThat(finder.heard).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "true, false, the next borrower inherits it",
        "true, true, its work is lost",
        "false, false, its work is lost"
    })
    void aConnectionReturnedInsideATransactionIsReportedWithWhatFollows(boolean bySql, boolean protect, String harm) {
        Poolwatch.watch(factory, WatchOptions.defaults().withProtect(protect));
        use(connection -> bySql ? Sql.run(connection, "BEGIN") : Mono.from(connection.beginTransaction()))
                .block();

        finder.settle();

        assertThat(finder.onlyMessage())
                .startsWith("Connection returned inside an open transaction at DiagnosisTest.java:")
                .contains(harm);
    }

    @Test
    void aTransactionThatEndedEitherWayIsNotReported() {
        use(c -> Sql.run(c, "BEGIN").then(Mono.from(c.commitTransaction()))).block();
        use(c -> Mono.from(c.beginTransaction()).then(Sql.run(c, "ROLLBACK"))).block();
        use(c -> Mono.from(c.setAutoCommit(false)).then(Shape.row(c)).then(Mono.from(c.commitTransaction())))
                .block();

        finder.settle();

        assertThat(finder.heard).isEmpty();
    }

    private void assertDiagnosis(Diagnosis expected) {
        finder.pass(Duration.ofSeconds(6));

        assertThat(finder.heard)
                .filteredOn(report -> report.kind() == Report.Kind.STARVED)
                .singleElement()
                .satisfies(report -> {
                    assertThat(report.diagnosis()).isEqualTo(expected);
                    assertThat(report.message()).startsWith("Pool starved").contains(expected.summary());
                });
    }

    private void start(int count, Supplier<Publisher<?>> caller) {
        IntStream.range(0, count)
                .forEach(i -> callers.add(Flux.from(caller.get()).subscribe()));
    }

    private <T> Mono<T> use(Function<Connection, Mono<T>> work) {
        return Mono.usingWhen(factory.create(), work, Connection::close);
    }

    private Mono<Long> delay(Duration time) {
        return Mono.delay(time, finder.time);
    }
}
