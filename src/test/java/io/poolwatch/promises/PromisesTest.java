package io.poolwatch.promises;

import static io.poolwatch.promises.Service.call;
import static io.poolwatch.promises.Service.insert;
import static io.poolwatch.promises.Service.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Poolwatch;
import io.poolwatch.Report;
import io.poolwatch.internal.live.wrap.Proxies;
import io.poolwatch.testing.Decorators;
import io.poolwatch.testing.Eventually;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Wrapped;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.transaction.annotation.Propagation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The four promises of protection, with default options, as the database sees them. */
class PromisesTest extends ServiceFixture {

    /** Each writes the row -1 inside a transaction that it leaves open, or leaves auto-commit off. */
    static Stream<Arguments> spoilers() {
        Map<String, Function<Service, Mono<?>>> spoilers = new LinkedHashMap<>();
        spoilers.put(
                "a SQL BEGIN and close()", s -> s.using(c -> run(c, "BEGIN").then(insert(c, -1))));
        spoilers.put(
                "a SQL BEGIN and a timeout",
                s -> s.using(c -> run(c, "BEGIN").then(insert(c, -1)).then(Mono.never()))
                        .timeout(SOON));
        spoilers.put(
                "a SQL BEGIN that is cancelled as it is sent",
                s -> s.using(
                        c -> Mono.fromRunnable(() -> run(c, "BEGIN").subscribe().dispose())));
        spoilers.put(
                "auto-commit turned off",
                s -> s.using(c -> call(() -> c.setAutoCommit(false)).then(insert(c, -1))));
        spoilers.put(
                "a savepoint",
                s -> s.using(c -> call(() -> c.createSavepoint("s")).then(insert(c, -1))));
        spoilers.put(
                "a failed statement in a SQL transaction",
                s -> s.using(c -> run(c, "BEGIN").then(insert(c, -1)).then(run(c, "SELEC"))));
        spoilers.put(
                "a late cancel",
                s -> s.create()
                        .flatMap(c ->
                                call(c::beginTransaction).then(insert(c, -1)).then(Mono.never()))
                        .timeout(SOON));
        spoilers.put(
                "next() and no close()",
                s -> s.create()
                        .flux()
                        .hide()
                        .next()
                        .flatMap(c -> run(c, "BEGIN").then(insert(c, -1))));
        spoilers.put(
                "the driver's own connection", s -> s.using(c -> run((Connection) ((Wrapped<?>) c).unwrap(), "BEGIN")));
        spoilers.put(
                "a borrow past the watcher",
                s -> s.using(c -> Mono.empty())
                        .then(Mono.usingWhen(
                                s.pool.create(), c -> run(c, "BEGIN").then(insert(c, -1)), Connection::close)));
        return Stream.of(Backend.values())
                .flatMap(backend -> spoilers.entrySet().stream()
                        .map(spoiler -> Arguments.of(backend, Named.of(spoiler.getKey(), spoiler.getValue()))));
    }

    @ParameterizedTest
    @MethodSource("spoilers")
    void theNextBorrowersWritesAreCommittedAndTheEarlierOnesAreNot(
            Backend backend, Function<Service, Mono<?>> spoiler) {
        service = new Service(backend, 1, DEFAULTS);

        request(spoiler.apply(service).onErrorComplete());
        request(service.insert(1));
        assertThat(service.witness.rows()).containsExactly(1L);

        request(spoiler.apply(service).onErrorComplete());
        request(service.transaction()
                .transactional(service.insert(2).then(Mono.error(new IOException())))
                .onErrorComplete());
        request(service.transaction().transactional(service.insert(3)));
        assertThat(service.witness.rows()).containsExactly(1L, 3L);
        assertWhole(1);
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionThatIsLeftOpenGivesItsLocksUpWithNoNextBorrower(Backend backend) {
        service = new Service(backend, 1, DEFAULTS);
        request(service.using(c -> run(c, "BEGIN").then(run(c, "UPDATE latch SET id = 2"))));

        assertThat(service.witness.numbers("SELECT id FROM latch FOR UPDATE NOWAIT"))
                .containsExactly(1L);
        Eventually.holds(() -> assertThat(service.reports)
                .singleElement()
                .extracting(Report::message)
                .asString()
                .contains("returned inside an open transaction", "it is rolled back"));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
    void aRollbackThatAFullQueueRefusesIsMadeUpFor(Backend backend) {
        service = new Service(backend, 1, DEFAULTS);
        service.witness.lock();
        Mono<Void> bulk = Flux.range(0, 600)
                .flatMap(i -> i == 0 ? slow() : service.insert(-i), 600)
                .then();

        StepVerifier.create(service.transaction().transactional(bulk))
                .expectError()
                .verify(LIMIT);
        service.witness.unlock();
        request(service.insert(1));

        assertThat(service.witness.rows()).containsExactly(1L);
        assertWhole(1);
    }

    /** The statements cannot end before the witness unlocks, so a caller who waited for one would never finish. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
    void timeoutsFireWhileTheDatabaseIsBusyAndNoSessionIsAdded(Backend backend) {
        service = new Service(backend, 2, DEFAULTS.withReclaim(true));
        service.witness.lock();
        // Unwatched too, the MySQL driver's own rollback on each return waits for the statement.
        UnaryOperator<Mono<Void>> closing =
                caller -> backend == Backend.MYSQL ? caller.timeout(SOON.multipliedBy(4)) : caller;
        // The first two must block both connections, so their time runs only once their statements are on their way.
        Sinks.Empty<Void> sending = Sinks.empty();
        List<Mono<Void>> callers = List.of(
                service.transaction()
                        .transactional(slow().doFirst(sending::tryEmitEmpty))
                        .timeout(sending.asMono().then(Mono.delay(SOON))),
                service.using(c -> call(c::beginTransaction)
                        .then(run(c, Service.SLOW).timeout(SOON))
                        .onErrorResume(late -> call(c::rollbackTransaction).timeout(SOON))),
                service.using(c -> call(c::beginTransaction).then(insert(c, -1)).timeout(SOON)),
                service.create()
                        .flatMap(c ->
                                call(c::beginTransaction).then(insert(c, -2)).then(call(c::close)))
                        .timeout(SOON),
                service.insert(-3).timeout(SOON));

        for (Mono<Void> caller : callers) {
            StepVerifier.create(Poolwatch.scope(closing.apply(caller)))
                    .expectError(TimeoutException.class)
                    .verify(LIMIT);
        }
        assertThat(service.witness.sessions()).isEqualTo(2);
        service.witness.unlock();
        request(service.insert(1));

        assertThat(service.witness.rows()).containsExactly(1L);
        assertWhole(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
    void aWriteThatWasSentAndCancelledStillCommits(Backend backend) {
        service = new Service(backend, 1, DEFAULTS);
        service.witness.lock();
        Connection connection = service.create().block(LIMIT);
        run(connection, "UPDATE latch SET id = 2").subscribe().dispose();
        call(connection::close).subscribe();
        service.witness.unlock();
        request(service.insert(1));

        assertThat(service.witness.numbers("SELECT id FROM latch")).containsExactly(2L);
    }

    @Test
    void aStatementAfterACaughtTimeoutAroundAnInnerTransactionRunsAsUnwatchedAndIsReported() {
        service = new Service(Backend.POSTGRESQL, 2, DEFAULTS);
        service.witness.lock();
        Mono<Void> inner = service.transaction(Propagation.REQUIRES_NEW).transactional(slow());
        Mono<Void> untilItWaits = Mono.<Void>fromRunnable(() -> Eventually.holds(
                        () -> assertThat(service.witness.numbers("SELECT pid FROM pg_locks WHERE NOT granted"))
                                .hasSize(1)))
                .subscribeOn(Schedulers.boundedElastic());

        CompletableFuture<Void> request = Poolwatch.scope(service.transaction()
                        .transactional(service.insert(1)
                                .then(inner.timeout(untilItWaits, Mono.empty()))
                                .then(service.insert(2))))
                .toFuture();
        Eventually.holds(() -> assertThat(service.kinds()).containsExactly(Report.Kind.OUTSIDE_TRANSACTION));
        service.witness.unlock();

        assertThat(request).succeedsWithin(LIMIT);
        assertThat(service.witness.rows()).containsExactly(1L, 2L);
        assertWhole(2);
    }

    @ParameterizedTest
    @EnumSource
    void aConnectionThatIsHandedToAWorkerIsNeitherTakenNorCalledALeak(Backend backend) {
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        service = new Service(backend, 1, DEFAULTS.withReclaim(true).withScheduler(time));
        Connection handedOn = request(service.create());

        time.advanceTimeBy(Duration.ofSeconds(10));
        insert(handedOn, 1).then(call(handedOn::close)).block(LIMIT);

        assertThat(service.witness.rows()).containsExactly(1L);
        assertThat(service.kinds()).containsExactly(Report.Kind.OVERDUE);
    }

    static Stream<Arguments> waysToLeaveRows() {
        Map<String, BiFunction<Service, Flux<?>, Mono<?>>> ways = new LinkedHashMap<>();
        ways.put(
                "a slow reader hangs up",
                (s, rows) ->
                        rows.delayElements(Duration.ofDays(1)).timeout(SOON).then());
        ways.put(
                "the same in a transaction",
                (s, rows) -> s.transaction()
                        .transactional(rows)
                        .delayElements(Duration.ofDays(1))
                        .timeout(SOON)
                        .then());
        ways.put(
                "a result is never read",
                (s, rows) -> s.using(
                        c -> Mono.from(c.createStatement(s.backend.manyRows()).execute())));
        ways.put(
                "its rows are never asked for",
                (s, rows) -> s.using(c -> Mono.from(
                                c.createStatement(s.backend.manyRows()).execute())
                        .doOnNext(result -> StepVerifier.create(result.map(row -> 1), 0)
                                .expectError()
                                .verifyLater())));
        return Stream.of(Backend.POSTGRESQL, Backend.MARIADB, Backend.MYSQL)
                .flatMap(backend -> ways.entrySet().stream()
                        .map(way -> Arguments.of(backend, Named.of(way.getKey(), way.getValue()))));
    }

    @ParameterizedTest
    @MethodSource("waysToLeaveRows")
    void rowsThatNobodyWillReadDoNotStopTheNextBorrower(Backend backend, BiFunction<Service, Flux<?>, Mono<?>> way) {
        service = new Service(backend, 1, DEFAULTS);
        request(way.apply(
                        service, service.client.sql(backend.manyRows()).fetch().all())
                .onErrorComplete());
        request(service.insert(1));

        assertThat(service.witness.rows()).containsExactly(1L);
        assertWhole(1);
    }

    @ParameterizedTest
    @EnumSource
    void aConnectionWhoseRollbackKeepsFailingIsReplaced(Backend backend) {
        service = new Service(
                backend,
                1,
                DEFAULTS,
                pool -> pool.connectionFactory(Decorators.factory(
                        backend.driver(),
                        () -> Mono.from(backend.driver().create())
                                .map(c -> Decorators.wrapped(c, method -> {}))
                                .map(PromisesTest::withoutRollback))));
        request(service.using(c -> run(c, "BEGIN").then(insert(c, -1))));
        request(service.insert(1));

        assertThat(service.witness.rows()).containsExactly(1L);
        assertThat(service.watched.replacements()).isOne();
        Eventually.holds(() -> assertThat(service.kinds()).contains(Report.Kind.REPLACED));
        Eventually.holds(() -> assertThat(service.witness.sessions()).isOne());
    }

    @Test
    void withProtectionOffTheNextBorrowersWriteIsLostAsItIsUnwatched() {
        service = new Service(Backend.POSTGRESQL, 1, DEFAULTS.withProtect(false));
        request(service.using(c -> run(c, "BEGIN")));
        request(service.insert(1));

        assertThat(service.witness.rows()).isEmpty();
        Eventually.holds(() -> assertThat(service.reports)
                .extracting(report -> report.lease().id())
                .containsExactly(1L));
    }

    private static Connection withoutRollback(Connection connection) {
        return (Connection) Proxies.like(
                connection,
                (proxy, method, arguments) -> method.getName().equals("rollbackTransaction")
                        ? Mono.error(new IOException())
                        : Proxies.call(connection, method, arguments));
    }

    private Mono<Void> slow() {
        return service.client.sql(Service.SLOW).then();
    }
}
