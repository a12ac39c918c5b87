package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcRollbackException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Time in which the whole JVM stands still, as for a garbage collection, is no borrower's fault. */
class JvmPauseTest extends OnASlowDriver {

    private static final Duration LONG = Duration.ofSeconds(30);
    private static final Duration A_TICK = Duration.ofMillis(10);

    private final Sinks.Empty<Void> resume = Sinks.empty();

    JvmPauseTest() {
        super(1, Finder.QUIET, UnaryOperator.identity());
    }

    @Test
    void aTransactionAfterNextOutlivesThePauseWhileAnotherCallerWaits() {
        CompletableFuture<Void> request = pauseInATransactionAfterNext();

        time.pauseFor(LONG);
        time.advanceTimeBy(A_TICK);
        resume.tryEmitEmpty();
        settle();

        assertThat(request).isCompleted();
        assertWholeWith("first", "another's");
    }

    @Test
    void theBorrowersOwnPauseOfThatLengthEndsTheTransaction() {
        CompletableFuture<Void> request = pauseInATransactionAfterNext();

        time.advanceTimeBy(LONG);
        resume.tryEmitEmpty();
        settle();

        assertThat(request)
                .failsWithin(Duration.ZERO)
                .withThrowableThat()
                .withCauseInstanceOf(R2dbcRollbackException.class);
        assertWholeWith("another's");
    }

    @Test
    void aStatementAfterCloseOutlivesThePauseBehindTheNextBorrowersTransaction() {
        Connection closed = factory.create().block();
        Mono<Void> late = run(closed, "late");
        Mono.from(closed.close()).subscribe();
        inTransaction(write("next").then(resume.asMono())).subscribe();
        driver.answerAll();
        CompletableFuture<Void> request = late.toFuture();

        time.pauseFor(LONG);
        time.advanceTimeBy(A_TICK);
        resume.tryEmitEmpty();
        settle();

        assertThat(request).isCompleted();
        assertWholeWith("next", "late");
    }

    @Test
    void soundCodeThatGoesOnAfterThePauseGetsNoReport() {
        List<Report> heard = Finder.heardFrom(factory);
        holdWhileAnotherCallerWaits();

        time.pauseFor(LONG);
        time.advanceTimeBy(Duration.ofMillis(200));
        resume.tryEmitEmpty();
        settle();

        assertThat(heard).extracting(Report::message).isEmpty();
        assertWholeWith("first", "another's");
    }

    @Test
    void aLongStarvedAfterDoesNotLetThePauseMakeAHolderOverdue() {
        Poolwatch.watch(factory, WatchOptions.defaults().withStarvedAfter(LONG.multipliedBy(10)));

        soundCodeThatGoesOnAfterThePauseGetsNoReport();
    }

    @Test
    void aPoolThatStaysStarvedIsReportedEvenIfEachRoundIsLate() {
        List<Report> heard = Finder.heardFrom(factory);
        holdWhileAnotherCallerWaits();

        for (int round = 0; round < 2; round++) {
            time.pauseFor(Duration.ofSeconds(3));
            time.advanceTimeBy(Duration.ofMillis(50));
        }

        assertThat(Host.kinds(heard)).contains(Report.Kind.STARVED);
    }

    private void holdWhileAnotherCallerWaits() {
        inTransaction(write("first").then(resume.asMono())).subscribe();
        driver.answerAll();
        write("another's").subscribe();
        time.advanceTimeBy(Duration.ofMillis(200));
    }

    private CompletableFuture<Void> pauseInATransactionAfterNext() {
        CompletableFuture<Void> request = factory.create()
                .flux()
                .hide()
                .next()
                .flatMap(connection -> Mono.from(connection.beginTransaction())
                        .then(run(connection, "first"))
                        .then(resume.asMono())
                        .then(Mono.from(connection.commitTransaction())))
                .toFuture();
        driver.answerAll();
        write("another's").subscribe();
        return request;
    }

    private static Mono<Void> run(Connection connection, String sql) {
        return Flux.from(connection.createStatement(sql).execute()).then();
    }
}
