package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.poolwatch.testing.Decorators;
import io.poolwatch.testing.Subscribers;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** With default options, a cancelled transaction is never split, and a cleanup that is only slow is left to finish. */
class CancelledTransactionTest extends OnASlowDriver {

    private final Disposable.Swap caller = Disposables.swap();

    /** The cancel stands for one from another thread, which comes before or after the statement is subscribed. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStatementThatRacesTheCancelDoesNotGetBehindTheRollback(boolean subscribed) {
        Mono<Void> second = client.sql("second")
                .filter((statement, next) -> subscribed
                        ? Flux.from(next.execute(statement)).doOnSubscribe(any -> caller.dispose())
                        : Flux.from(next.execute(statement)).doFirst(caller::dispose))
                .then();

        request(inTransaction(client.sql("first").then().then(second)));
        settle();

        assertWholeWith();
    }

    @Test
    void aDecoratorWithASubscriberOfItsOwnDoesNotHideTheCancel() {
        ConnectionFactory decorated = Decorators.factory(
                factory,
                () -> factory.create()
                        .transform(Operators.<Connection, Connection>lift(
                                (source, actual) -> new Subscribers.Interceptor<>(actual))));
        DatabaseClient behind = DatabaseClient.create(decorated);
        Mono<Void> second = behind.sql("second")
                .filter((statement, next) -> Flux.from(next.execute(statement)).doFirst(caller::dispose))
                .then();

        request(TransactionalOperator.create(new R2dbcTransactionManager(decorated))
                .transactional(behind.sql("first").then().then(second)));
        settle();

        assertWholeWith();
    }

    @Test
    void aStatementThatComesAfterTheReturnOfACancelledTransactionRunsAndIsReported() {
        List<Statement> late = new ArrayList<>();
        request(inTransaction(client.inConnection(connection -> {
            late.add(connection.createStatement("late"));
            return Mono.never();
        })));
        driver.answerAll();
        caller.dispose();
        settle();

        Flux.from(late.get(0).execute()).subscribe();
        settle();

        assertWholeWith("late");
        assertThat(Host.kinds(factory.reports())).containsExactly(Report.Kind.OUTSIDE_TRANSACTION);
    }

    @Test
    void aLateStatementDuringTheCleanupDoesNotHideAnotherAfterTheReturn() {
        List<Statement> late = new ArrayList<>();
        TransactionSynchronization slowCleanup = new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCompletion(int status) {
                return slowly();
            }
        };
        request(inTransaction(TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(slowCleanup))
                .then(client.inConnection(connection -> {
                    late.addAll(List.of(connection.createStatement("first"), connection.createStatement("second")));
                    return Mono.never();
                }))));
        driver.answerAll();
        caller.dispose();

        for (Statement statement : late) {
            Flux.from(statement.execute()).subscribe();
            settle();
        }

        assertWholeWith("first", "second");
        assertThat(factory.reports())
                .extracting(Report::kind)
                .containsExactly(Report.Kind.OUTSIDE_TRANSACTION, Report.Kind.OUTSIDE_TRANSACTION);
    }

    /** The cancel stands for one from another thread, whose cleanup is over before this thread subscribes. */
    @Test
    void aBeginThatComesAfterTheCancelsCleanupIsNotSent() {
        request(byHand(c -> Mono.from(c.beginTransaction()).doFirst(caller::dispose), Connection::close));
        settle();

        assertWholeWith();
        assertThat(factory.reports()).isEmpty();
    }

    @Test
    void aBeginThatIsCancelledOnItsWayToTheDriverIsRolledBack() {
        request(byHand(c -> Mono.from(c.beginTransaction()).doOnRequest(any -> caller.dispose()), Connection::close));
        settle();

        assertWholeWith();
        assertThat(factory.reports()).isEmpty();
    }

    @Test
    void aCommitThatComesAfterTheCancelsCleanupLeavesTheNextBorrowersWorkAlone() {
        Connection keptOut = pool.create().block();
        request(byHand(
                c -> Mono.from(c.commitTransaction())
                        .doFirst(() -> {
                            caller.dispose();
                            driver.answerAll();
                            inTransaction(client.sql("unfinished").then().then(Mono.never()))
                                    .subscribe();
                            driver.answerAll();
                        })
                        .hide(),
                Connection::close));
        settle();

        assertThat(keptOut).isNotNull();
        assertThat(driver.sessionsInTransaction()).isOne();
        assertThat(driver.committed()).isEmpty();
    }

    @Test
    void aStatementThatComesBetweenTheRollbackAndTheReturnIsSentOnlyIfItIsTheCleanups() {
        request(byHand(
                c -> Mono.from(c.beginTransaction())
                        .then(Host.run(c, "first"))
                        .then(Flux.from(c.createStatement("second").execute())
                                .doFirst(() -> {
                                    caller.dispose();
                                    driver.answerAll();
                                })
                                .then()),
                c -> slowly().then(Host.run(c, "afterwards")).then(Mono.from(c.close()))));
        settle();

        assertWholeWith("afterwards");
    }

    @Test
    void aSlowCallbackAfterTheRollbackKeepsItsConnection() {
        cancelWith(new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCompletion(int status) {
                return slowly().then(client.sql("afterwards").then());
            }
        });

        assertWholeWith("afterwards");
        assertThat(factory.reports()).isEmpty();
    }

    @Test
    void aSlowCallbackBeforeTheRollbackKeepsItsConnection() {
        cancelWith(new TransactionSynchronization() {
            @Override
            public Mono<Void> beforeCompletion() {
                return slowly();
            }
        });

        assertWholeWith();
        assertThat(factory.reports()).isEmpty();
    }

    @Test
    void theUsersOwnCleanupMayCommitOneOfSpringsTransactionsLate() {
        request(Mono.usingWhen(
                        manager.getReactiveTransaction(null),
                        transaction -> client.sql("kept").then().then(Mono.never()),
                        transaction -> slowly().then(manager.commit(transaction)))
                .contextWrite(TransactionContextManager.getOrCreateContext())
                .contextWrite(TransactionContextManager.getOrCreateContextHolder()));
        driver.answerAll();

        caller.dispose();
        settle();

        assertWholeWith("kept");
    }

    /** The inner transaction takes three answers, after the two of the outer one. */
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4})
    void aTimeoutAroundAnInnerTransactionLosesNeitherConnection(int answers) {
        Mono<Void> inner = inNewTransaction(write("inner"));
        request(inTransaction(client.sql("outer").then().then(inner.timeout(Duration.ofMillis(1), time))));
        for (int i = 0; i < answers; i++) {
            driver.answerOne();
        }

        time.advanceTimeBy(Duration.ofMillis(1));
        settle();

        assertWholeWith(answers == 4 ? new String[] {"inner"} : new String[0]);
    }

    @Test
    void aFunctionThatThrowsAtTheHandoverLetsThePoolTakeItsConnectionBack() {
        Function<Connection, Connection> failing = connection -> {
            throw new IllegalArgumentException();
        };

        assertThatThrownBy(factory.create().map(failing)::block).isInstanceOf(IllegalArgumentException.class);
        settle();

        assertWholeWith();
    }

    @Test
    void aCleanupMayWriteWhileItsRollbackIsUnderWay() {
        request(Mono.usingWhen(
                factory.create(),
                c -> Mono.from(c.beginTransaction()).then(Host.run(c, "undone")).then(Mono.never()),
                c -> Mono.when(c.rollbackTransaction(), Host.run(c, "audit")).then(Mono.from(c.close()))));
        driver.answerAll();

        caller.dispose();
        settle();

        assertWholeWith("audit");
    }

    private void cancelWith(TransactionSynchronization callback) {
        request(inTransaction(TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(callback))
                .then(client.sql("undone").then())
                .then(Mono.never())));
        driver.answerAll();
        caller.dispose();
        settle();
    }

    /** The work begins only after a pause, by when a cancel of the caller reaches the cleanup at once. */
    private Mono<Void> byHand(Function<Connection, Mono<Void>> work, Function<Connection, Publisher<Void>> last) {
        return Mono.usingWhen(
                factory.create(),
                c -> slowly().then(work.apply(c)),
                c -> Flux.concat(c.rollbackTransaction(), last.apply(c)));
    }

    private void request(Mono<?> work) {
        caller.update(Poolwatch.scope("POST /orders", work).subscribe(null, error -> {}));
    }
}
