package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.spi.Wrapped;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A timeout around an inner transaction is caught, and the code that goes on gets to the inner one's connection before
 * its rollback does. A timeout that fires in the midst of a signal stands for one that fires on another thread.
 */
class CaughtTimeoutTest extends OnASlowDriver {

    private static final String AFTERWARDS = "INSERT INTO afterwards VALUES (1)";

    private final Sinks.Empty<Void> timeout = Sinks.empty();

    @ParameterizedTest
    @ValueSource(
            strings = {
                AFTERWARDS,
                "CALL afterwards()",
                "SELECT 'never closed; DELETE FROM cart",
                "SELECT * INTO saved FROM cart",
                "WITH gone AS (DELETE FROM cart RETURNING id) SELECT 1"
            })
    void aWriteThatWouldBeRolledBackWithAStartingTransactionFails(String sql) {
        assertRefused(request(inNewTransaction(timingOutAtOnce()), write(sql)));
    }

    @Test
    void aWriteThatIsTooLongToBeReadToItsEndFails() {
        String sql = "WITH v(id) AS (VALUES (0)" + ", (1)".repeat(5_000) + ") DELETE FROM cart USING v";

        assertRefused(request(inNewTransaction(timingOutAtOnce()), write(sql)));
    }

    /** The savepoint may have work that was sent past us, so its rollback cannot be left out. */
    @Test
    void aWriteThatWouldBeRolledBackToASavepointOnAnUnwrappedConnectionFails() {
        Mono<Void> unwrap = client.inConnection(connection -> Mono.fromRunnable(() -> {
            Object inner = connection;
            while (inner instanceof Wrapped<?> wrapper) {
                inner = wrapper.unwrap();
            }
        }));

        assertRefused(request(unwrap.then(afterASavepoint(timingOutAtOnce())), write(AFTERWARDS)));
    }

    @Test
    void aWriteThatWouldBeRolledBackWithADroppedTransactionFails() {
        timeOutOnceTheInnerOneHasBegun();

        assertRefused(request(inNewTransaction(write("inner")), write(AFTERWARDS)));
    }

    @Test
    void aWriteThatWouldBeRolledBackAfterASlowCallbackFails() {
        Mono<Void> inner = inNewTransaction(beforeCompletion(slowly()).then(Mono.never()));

        assertRefused(request(inner, write(AFTERWARDS)));
    }

    @Test
    void aQueryLosesNothingThereAndRuns() {
        CompletableFuture<Void> request = request(inNewTransaction(timingOutAtOnce()), write("SELECT * FROM cart"));

        assertThat(request).isCompleted();
        assertWholeWith("outer");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriteRunsInATransactionThatIsAboutToCommit(boolean savepoint) {
        manager.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeCommit(TransactionExecution transaction) {
                timeout.tryEmitEmpty();
            }
        });

        CompletableFuture<Void> request = request(
                savepoint ? afterASavepoint(write("inner")) : inNewTransaction(write("inner")), write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertThat(driver.committed()).containsExactlyInAnyOrder("outer", "inner", AFTERWARDS);
    }

    @Test
    void aWriteRunsWhileASlowCallbackDelaysTheCommit() {
        Mono<Void> inner = inNewTransaction(register(new TransactionSynchronization() {
            @Override
            public Mono<Void> beforeCommit(boolean readOnly) {
                return slowly();
            }
        }));

        CompletableFuture<Void> request = request(inner, write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertThat(driver.committed()).containsExactlyInAnyOrder("outer", AFTERWARDS);
    }

    @Test
    void aWriteInTheFallbackItselfFails() {
        assertRefused(request(inNewTransaction(timingOutAtOnce()).timeout(timeout.asMono(), write(AFTERWARDS))));
    }

    @Test
    void aWriteAfterTheErrorWasCaughtFails() {
        assertRefused(request(inNewTransaction(timingOutAtOnce())
                .timeout(timeout.asMono())
                .onErrorResume(late -> write(AFTERWARDS))));
    }

    @Test
    void aBatchThatEndsInAQueryFails() {
        Mono<Void> batch = client.inConnection(connection -> Flux.from(
                        connection.createBatch().add(AFTERWARDS).add("SELECT 1").execute())
                .then());

        assertRefused(request(inNewTransaction(timingOutAtOnce()), batch));
    }

    @Test
    void aWriteThatWouldBeRolledBackToAFailedSavepointFails() {
        Mono<Void> inner = afterASavepoint(write("inner").then(Mono.error(new IllegalStateException())));
        manager.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeRollback(TransactionExecution transaction) {
                timeout.tryEmitEmpty();
            }
        });

        assertRefused(request(inner, write(AFTERWARDS)));
    }

    @Test
    void aWriteInTheFallbackItselfOutlivesTheRollbackToAStartingSavepoint() {
        CompletableFuture<Void> request =
                request(afterASavepoint(timingOutAtOnce()).timeout(timeout.asMono(), write(AFTERWARDS)));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    @Test
    void aRollbackToAnEarlierSavepointIsSent() {
        Mono<Void> inner = client.inConnection(connection -> Mono.usingWhen(
                Mono.from(connection.createSavepoint("earlier"))
                        .then(write("undone"))
                        .then(Mono.from(connection.createSavepoint("later")))
                        .thenReturn(connection),
                same -> Mono.never(),
                same -> same.rollbackTransactionToSavepoint("earlier")));

        CompletableFuture<Void> request = request(inner, write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    @Test
    void theInnerTransactionsOwnCallbackMayWrite() {
        AtomicBoolean written = new AtomicBoolean();
        Mono<Void> callback = write("INSERT INTO undone VALUES (1)").doOnSuccess(done -> written.set(true));

        request(inNewTransaction(beforeCompletion(callback).then(Mono.never())), slowly());

        assertThat(written).isTrue();
        assertWholeWith("outer");
    }

    @Test
    void aWriteOutlivesTheRollbackToAStartingSavepoint() {
        CompletableFuture<Void> request = request(afterASavepoint(timingOutAtOnce()), write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    @Test
    void aWriteAfterADroppedSavepointRuns() {
        driver.beforeSending("SAVEPOINT_1", timeout::tryEmitEmpty);

        CompletableFuture<Void> request = request(afterASavepoint(write("inner")), write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    @Test
    void aSavepointsOwnWriteIsStillUndone() {
        CompletableFuture<Void> request =
                request(afterASavepoint(write("inner").then(Mono.never())), write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    /** The cancel stands for one from another thread, which comes as the statement is being sent. */
    @Test
    void aSavepointsOwnWriteDoesNotGetBehindItsRollback() {
        Mono<Void> inner = write("first").then(write("inner"));
        driver.beforeSending("inner", timeout::tryEmitEmpty);

        CompletableFuture<Void> request = request(afterASavepoint(inner), write(AFTERWARDS));

        assertThat(request).isCompleted();
        assertWholeWith("outer", AFTERWARDS);
    }

    @Test
    void aDroppedSavepointDoesNotKeepAnEarlierOneFromBeingRolledBack() {
        driver.beforeSending("SAVEPOINT_2", timeout::tryEmitEmpty);
        Mono<Void> inner = afterASavepoint(write("undone").then(afterASavepoint(write("innermost"))));

        request(inner, write(AFTERWARDS));

        assertWholeWith("outer", AFTERWARDS);
    }

    private CompletableFuture<Void> request(Mono<Void> inner, Mono<Void> afterwards) {
        return request(inner.timeout(timeout.asMono(), Mono.empty()).then(afterwards));
    }

    /** The timeout fires once the database has answered all, unless the test has fired it before. */
    private CompletableFuture<Void> request(Mono<Void> work) {
        CompletableFuture<Void> request =
                Poolwatch.scope(inTransaction(write("outer").then(work))).toFuture();
        driver.answerAll();
        timeout.tryEmitEmpty();
        settle();
        settle();
        return request;
    }

    private void assertRefused(CompletableFuture<Void> request) {
        assertThat(request)
                .failsWithin(Duration.ZERO)
                .withThrowableThat()
                .withStackTraceContaining("R2dbcRollbackException: Spring sent this statement to an inner transaction");
        assertWholeWith();
    }

    /** The timeout fires before the transaction's cleanup can hear of a cancel. */
    private Mono<Void> timingOutAtOnce() {
        return write("inner").doFirst(timeout::tryEmitEmpty);
    }

    private void timeOutOnceTheInnerOneHasBegun() {
        AtomicInteger begun = new AtomicInteger();
        manager.addListener(new TransactionExecutionListener() {
            @Override
            public void afterBegin(TransactionExecution transaction, Throwable failure) {
                if (begun.incrementAndGet() == 2) {
                    timeout.tryEmitEmpty();
                }
            }
        });
    }

    private static Mono<Void> beforeCompletion(Mono<Void> callback) {
        return register(new TransactionSynchronization() {
            @Override
            public Mono<Void> beforeCompletion() {
                return callback;
            }
        });
    }

    private static Mono<Void> register(TransactionSynchronization callback) {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(callback))
                .then();
    }
}
