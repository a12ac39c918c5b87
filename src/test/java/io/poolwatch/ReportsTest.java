package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.lab.db.Sql;
import io.poolwatch.testing.Db;
import io.poolwatch.testing.Eventually;
import io.poolwatch.testing.Failing;
import io.r2dbc.spi.Connection;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.r2dbc.connection.ConnectionFactoryUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

class ReportsTest {

    private final PrintStream realErr = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final Finder finder = new Finder(Db.H2, 4, WatchOptions.defaults());

    @BeforeEach
    void captureLog() {
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    }

    @AfterEach
    void close() {
        System.setErr(realErr);
        finder.close();
    }

    @Test
    void aReportHoldsAllThatEndsTheSearchAndNoValue() {
        Mono<Void> request = findOrder()
                .flatMap(c -> Mono.from(c.beginTransaction())
                        .then(Sql.run(() -> c.createStatement("SELECT 'hunter2', CAST($1 AS INT)")
                                .bind(0, "hunter3"))));
        StepVerifier.create(Poolwatch.scope("GET /orders/{id}\nFORGED", request))
                .verifyError();

        finder.settle();

        assertThat(log.toString(StandardCharsets.UTF_8))
                .contains("WARN io.poolwatch - Connection leak at "
                        + Finder.lineOf("ReportsTest.java", "return finder.factory" + ".create()"))
                .contains("called from  io.poolwatch.ReportsTest.aReportHolds")
                .contains("scope        GET /orders/{id} FORGED, which ended with an error (")
                .contains("age          100 ms")
                .contains("last SQL     SELECT ?, CAST($1 AS INT)")
                .contains("transaction  open")
                .contains("close()      never called")
                .contains("pool         size 4: 0 busy, 1 leaked, 0 waiting")
                .contains("likely fix   an error or a timeout skips the return; borrow with usingWhen")
                .doesNotContain("hunter");
    }

    @Test
    void repeatsAreCountedAndTheReportIsTakenBackWhenAllCameBack() {
        List<Connection> leaks = List.of(finder.leak(Shape::row), finder.leak(Shape::noRow));
        finder.settle();
        assertThat(finder.factory.reports())
                .singleElement()
                .extracting(Report::count)
                .isEqualTo(2L);
        assertThat(logged("Connection leak")).isOne();

        leaks.forEach(connection -> Mono.from(connection.close()).block());
        finder.settle();

        assertThat(finder.factory.reports()).isEmpty();
        assertThat(logged("Report withdrawn: the connection borrowed at Finder.java:"))
                .isOne();
    }

    @Test
    void aSiteThatKeepsComingBackLateDoesNotFloodTheLogNorHideALastingLeak() {
        for (int i = 0; i < 20; i++) {
            Connection late = finder.leak(Shape::row);
            finder.settle();
            Mono.from(late.close()).block();
            finder.settle();
        }
        finder.leak(Shape::row);
        finder.settle();
        assertThat(logged("Connection leak")).isEqualTo(3);

        finder.pass(Duration.ofMinutes(1));

        assertThat(logged("Connection leak")).isEqualTo(4);
    }

    @Test
    void whereAFrameworkBorrowsNoLineIsBlamedAndTheLabelAndSqlStandIn() {
        Mono<Connection> borrowedBySpring = ConnectionFactoryUtils.getConnection(finder.factory);
        StepVerifier.create(Poolwatch.scope("nightly export", borrowedBySpring.flatMap(Shape::failing)))
                .verifyError();
        finder.settle();

        assertThat(finder.onlyMessage())
                .startsWith("Connection leak in nightly export")
                .contains("SELECT ? / ?")
                .doesNotContain(".java");
    }

    @Test
    void whereAFrameworkManagesTheBorrowTheAdviceIsNotAboutCreate() {
        Poolwatch.watch(finder.factory, WatchOptions.defaults().withProtect(false));
        Mono<Connection> neverReady = ConnectionFactoryUtils.getConnection(finder.factory)
                .delayUntil(c -> Flux.concat(c.beginTransaction(), Mono.never()));
        Disposable request = Poolwatch.scope("GET /orders", Mono.usingWhen(neverReady, Shape::row, Connection::close))
                .subscribe();

        request.dispose();
        finder.settle();

        assertThat(finder.onlyMessage())
                .startsWith("Connection taken back in GET /orders")
                .contains("dirty take-back", "likely fix   your code is sound; leave poolwatch.protect")
                .doesNotContain("factory.create()");
    }

    @Test
    void sqlThatRunsOnAfterATakeBackIsNotPartOfTheHold() {
        Disposable borrow = finder.factory
                .create()
                .flatMap(c -> {
                    Flux.from(c.createStatement("SELECT 1").execute()).subscribe(null, null, null, unread -> {});
                    return Mono.never();
                })
                .subscribe();
        finder.time.advanceTimeBy(Duration.ofMillis(10));

        borrow.dispose();
        finder.settle();

        assertThat(finder.onlyMessage()).contains("age          10 ms, of which 10 ms in SQL");
    }

    @Test
    void aMethodReferenceNamesItsClassButNoLine() {
        Failing.scope(Mono.defer(finder.factory::create)).block();
        finder.settle();

        assertThat(finder.onlyMessage()).startsWith("Connection leak in ReportsTest\n");
    }

    @Test
    void theLineSurvivesAThreadHop() {
        Failing.scope(findOrder().subscribeOn(Schedulers.boundedElastic()))
                .toFuture()
                .join();

        Eventually.holds(() -> {
            finder.settle();
            assertThat(finder.onlyMessage()).contains("ReportsTest.findOrder(");
        });
    }

    private Mono<Connection> findOrder() {
        return finder.factory.create();
    }

    /** A leak that another test left behind may be reported meanwhile, on the finder's own thread. */
    private long logged(String text) {
        return log.toString(StandardCharsets.UTF_8)
                .lines()
                .filter(line -> line.contains("io.poolwatch - " + text) && !line.startsWith("[poolwatch-"))
                .count();
    }
}
