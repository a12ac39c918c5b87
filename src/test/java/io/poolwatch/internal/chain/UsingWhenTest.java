package io.poolwatch.internal.chain;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.upstream.Pools;
import io.poolwatch.internal.upstream.Reactor;
import io.poolwatch.testing.SlowDriver;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The names in Reactor, r2dbc-pool and Spring on which the cures for hang-ups rest. */
class UsingWhenTest {

    @Test
    void theMappingOperatorsAreThoseOfMapAndDoOnNext() {
        Probe probe = Probe.of(source -> source.flux()
                .map(item -> item)
                .doOnNext(item -> {})
                .publishOn(VirtualTimeScheduler.create())
                .map(item -> item)
                .doOnNext(item -> {}));

        assertThat(probe.chain()).map(link -> Link.of(link).operator()).containsAll(Reactor.MAPPING_OPERATORS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aUsingWhenShowsItsResourceTheEndOfItsCleanupAndACancel(boolean flux) {
        Sinks.Empty<Void> cleanup = Sinks.empty();
        Probe probe = Probe.of(source -> flux
                ? Flux.usingWhen(source.mono(), resource -> Mono.empty(), resource -> cleanup.asMono())
                : Mono.usingWhen(source.mono(), resource -> Mono.empty(), resource -> cleanup.asMono()));
        UsingWhen usingWhen = UsingWhen.below(Link.of(probe.subscriber)).orElseThrow();
        assertThat(usingWhen.hasItsResource()).isFalse();
        assertThat(usingWhen.isSprings()).isFalse();

        probe.subscriber.onNext(1);
        assertThat(usingWhen.hasItsResource()).isTrue();
        assertThat(usingWhen.isOver()).isFalse();

        cleanup.tryEmitEmpty();
        assertThat(usingWhen.isOver()).isTrue();
        assertThat(usingWhen.isCancelled()).isFalse();

        ((Subscription) probe.subscriber).cancel();
        assertThat(usingWhen.isCancelled()).isTrue();
    }

    @Test
    void aTimeoutBeforeAUsingWhenIsKnown() {
        Probe probe = Probe.of(source -> Mono.usingWhen(
                source.mono().timeout(Duration.ofDays(1), VirtualTimeScheduler.create()), Mono::just, Mono::just));

        assertThat(UsingWhen.below(Link.of(probe.subscriber)).orElseThrow().isBehindATimeout())
                .isTrue();
    }

    @Test
    void aTimeoutDoesNotTimeItsFallback() {
        Probe probe = Probe.of(source ->
                Mono.usingWhen(Mono.<Integer>never().timeout(Mono.empty(), source.mono()), Mono::just, Mono::just));
        Link fallback = Link.of(probe.subscriber);

        assertThat(UsingWhen.below(fallback).orElseThrow().isBehindATimeout()).isFalse();
        assertThat(fallback.canceller()).isEqualTo(Origins.Canceller.NONE);
    }

    @Test
    void aCleanupAfterACancelShowsItsEnd() {
        Probe probe = new Probe();
        Mono.usingWhen(
                        Mono.just(1),
                        any -> Mono.never(),
                        any -> Mono.just(1).hide().flatMap(one -> probe.mono()))
                .subscribe()
                .dispose();
        assertThat(SpringTransactions.hasCleanupEnded(Link.of(probe.subscriber)))
                .isFalse();

        probe.subscriber.onError(new IllegalStateException("The cleanup failed"));

        assertThat(SpringTransactions.hasCleanupEnded(Link.of(probe.subscriber)))
                .isTrue();
    }

    @Test
    void springsTransactionShowsItsCallbacks() {
        SlowDriver driver = new SlowDriver();
        Probe probe = Probe.of(source -> TransactionalOperator.create(new R2dbcTransactionManager(driver))
                .transactional(source.mono()));
        driver.answerAll();

        assertThat(SpringTransactions.hasNoCallbacks(Link.of(probe.subscriber))).isTrue();
        assertThat(SpringTransactions.hasNoCallbacks(Link.of(Probe.of(Probe::mono).subscriber)))
                .isFalse();
    }

    @Test
    void aPlaceInThePoolIsReleasedOnceAndNeverForALaterBorrower() {
        ConnectionPool pool = new ConnectionPool(ConnectionPoolConfiguration.builder(new SlowDriver())
                .initialSize(1)
                .maxSize(1)
                .build());
        Connection first = pool.create().block();

        assertThat(Pools.releaseIfLent(first)).isTrue();
        pool.create().block(Duration.ofSeconds(10));
        assertThat(Pools.releaseIfLent(first)).isFalse();

        assertThat(pool.getMetrics().orElseThrow().acquiredSize()).isOne();
        pool.dispose();
    }
}
