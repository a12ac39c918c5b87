package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.testing.PausableTime;
import io.poolwatch.testing.SlowDriver;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Spring's transactions on a watched pool, where the test says when the database answers and when time passes. */
class OnASlowDriver implements AutoCloseable {

    final PausableTime time = new PausableTime();
    final SlowDriver driver = new SlowDriver();
    final ConnectionPool pool;
    final WatchedConnectionFactory factory;
    final R2dbcTransactionManager manager;
    final DatabaseClient client;

    OnASlowDriver() {
        this(2, Finder.QUIET, UnaryOperator.identity());
    }

    OnASlowDriver(int size, WatchOptions options, UnaryOperator<ConnectionPoolConfiguration.Builder> settings) {
        pool = new ConnectionPool(settings.apply(ConnectionPoolConfiguration.builder(driver))
                .initialSize(size)
                .maxSize(size)
                .allocatorSubscribeOn(Schedulers.immediate())
                .build());
        pool.warmup().block();
        factory = Poolwatch.watch(pool, options.withScheduler(time));
        manager = new R2dbcTransactionManager(factory);
        client = DatabaseClient.create(factory);
    }

    Mono<Void> inTransaction(Mono<Void> work) {
        return TransactionalOperator.create(manager).transactional(work);
    }

    Mono<Void> inNewTransaction(Mono<Void> work) {
        TransactionDefinition apart = new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        return TransactionalOperator.create(manager, apart).transactional(work);
    }

    Mono<Void> afterASavepoint(Mono<Void> work) {
        TransactionDefinition nested = new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NESTED);
        return TransactionalOperator.create(manager, nested).transactional(work);
    }

    Mono<Void> write(String sql) {
        return client.sql(sql).then();
    }

    Mono<Void> slowly() {
        return Mono.delay(Duration.ofSeconds(1), time).then();
    }

    void settle() {
        for (int round = 0; round < 50; round++) {
            driver.answerAll();
            time.advanceTimeBy(Duration.ofMillis(50));
        }
    }

    int lent() {
        return pool.getMetrics().orElseThrow().acquiredSize();
    }

    /** An open pool would take up room in the status that other tests read. */
    @AfterEach
    @Override
    public void close() {
        factory.close().subscribe();
        driver.answerAll();
    }

    void assertWholeWith(String... committed) {
        assertThat(driver.committed()).containsExactly(committed);
        assertThat(lent()).isZero();
        assertThat(driver.sessionsInTransaction()).isZero();
    }
}
