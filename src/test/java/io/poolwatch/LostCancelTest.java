package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.testing.SlowDriver;
import io.poolwatch.testing.Subscribers;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Reactor can lose a cancel that meets a subscription on another thread, as in {@code onErrorResume}. The rest of a
 * transaction then runs after its rollback, and Spring gives it a connection of its own, in auto-commit.
 */
class LostCancelTest {

    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    private final SlowDriver driver = new SlowDriver();
    private final ConnectionPool pool = new ConnectionPool(ConnectionPoolConfiguration.builder(driver)
            .initialSize(2)
            .maxSize(2)
            .allocatorSubscribeOn(Schedulers.immediate())
            .build());
    private final WatchedConnectionFactory factory = Poolwatch.watch(pool, Finder.QUIET.withScheduler(time));
    private final DatabaseClient client = DatabaseClient.create(factory);
    private final TransactionalOperator transaction =
            TransactionalOperator.create(new R2dbcTransactionManager(factory));

    @BeforeEach
    void fillThePool() {
        pool.warmup().block();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theRestOfACancelledTransactionIsNotCommittedOnAnotherConnection(boolean scoped) {
        Mono<Void> order = transaction.transactional(write("first").then(losingItsCancel(later("second"))));

        cancelAfterItsFirstWrite(scoped ? Poolwatch.scope(order) : order);

        assertThat(driver.committed()).isEmpty();
    }

    @Test
    void workThatIsShieldedFromTheCancelOnPurposeGoesOn() {
        cancelAfterItsFirstWrite(Poolwatch.scope(
                transaction.transactional(write("first").then(later("audit").cache()))));

        assertThat(driver.committed()).containsExactly("audit");
    }

    @Test
    void soDoesWorkBehindAnOperatorOfTheUsersOwnThatKeepsTheCancelBack() {
        Mono<Void> audit = Subscribers.droppingCancelsInAClosure(later("audit"));

        cancelAfterItsFirstWrite(
                Poolwatch.scope(transaction.transactional(write("first").then(audit))));

        assertThat(driver.committed()).containsExactly("audit");
    }

    @Test
    void whatFollowsATransactionThatTimedOutIsSent() {
        Mono<Void> order = transaction.transactional(write("first").then(Mono.never()));
        Poolwatch.scope(order.timeout(Duration.ofMillis(500), later("fallback"), time))
                .subscribe();

        settle();

        assertThat(driver.committed()).containsExactly("fallback");
    }

    private void cancelAfterItsFirstWrite(Mono<Void> request) {
        Disposable caller = request.subscribe();
        driver.answerAll();
        caller.dispose();
        settle();
    }

    private void settle() {
        for (int round = 0; round < 50; round++) {
            driver.answerAll();
            time.advanceTimeBy(Duration.ofMillis(50));
        }
        assertThat(pool.getMetrics().orElseThrow().acquiredSize()).isZero();
        assertThat(driver.sessionsInTransaction()).isZero();
    }

    private Mono<Void> write(String sql) {
        return client.sql(sql).then();
    }

    private Mono<Void> later(String sql) {
        return Mono.delay(Duration.ofSeconds(1), time).then(write(sql));
    }

    /** It stands for an operator that is meant to pass a cancel on, and loses this one in a race. */
    private static Mono<Void> losingItsCancel(Mono<Void> work) {
        return PassThrough.mono(work, actual -> new PassThrough<Void>(actual) {
            @Override
            public void cancel() {}
        });
    }
}
