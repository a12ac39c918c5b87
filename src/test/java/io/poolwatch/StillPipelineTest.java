package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.lab.db.Sql;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Each look at a pipeline keeps it alive through a concurrent collection, so a still one is seldom read. */
class StillPipelineTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBorrowByHandThatStandsStillIsLeftUnreadForSecondsWhileCallersWait(boolean scopeEnds) {
        try (Finder finder = new Finder(1)) {
            Last last = new Last(finder.time);
            Mono<Connection> borrow = finder.factory.create().delayUntil(c -> Sql.value(c, "SELECT 1", Integer.class));
            (scopeEnds ? Poolwatch.scope(borrow) : borrow).subscribe(last);
            Disposable waiter = finder.hold();

            finder.pass(Duration.ofSeconds(20));

            assertThat(last.longestPauseMillis).isBetween(2_000L, 5_000L);
            assertThat(finder.factory.counts().busy()).isOne();
            assertThat(finder.heard).extracting(Report::kind).contains(Report.Kind.STARVED);
            waiter.dispose();
            Mono.from(last.connection.close()).block();
        }
    }

    @Test
    void rowsThatReachABufferAfterAPauseStillShowASlowReader() {
        try (Finder finder = new Finder(1)) {
            Flux<Integer> export = finder.factory
                    .create()
                    .flatMapMany(c -> Sql.value(c, "SELECT 1", Integer.class)
                            .delayElement(Duration.ofSeconds(2), finder.time)
                            .flatMapMany(one -> Flux.range(one, 10))
                            .onBackpressureBuffer()
                            .concatWith(Mono.from(c.close()).cast(Integer.class)));
            Disposable reader = Poolwatch.scope(export).subscribe(null, null, null, unread -> {});
            Disposable waiter = finder.hold();

            finder.pass(Duration.ofSeconds(6));

            assertThat(finder.heard).extracting(Report::diagnosis).containsOnly(Diagnosis.SLOW_READER);
            waiter.dispose();
            reader.dispose();
        }
    }

    /** Keeps its connection, and notes when it is asked about itself. */
    private static final class Last implements CoreSubscriber<Connection>, Scannable {

        private final Scheduler time;
        private long lookedAt;
        long longestPauseMillis;
        Connection connection;

        Last(Scheduler time) {
            this.time = time;
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(Connection given) {
            connection = given;
        }

        @Override
        public void onError(Throwable error) {}

        @Override
        public void onComplete() {}

        @Override
        @SuppressWarnings("rawtypes")
        public Object scanUnsafe(Attr key) {
            long now = time.now(TimeUnit.MILLISECONDS);
            longestPauseMillis = Math.max(longestPauseMillis, now - lookedAt);
            lookedAt = now;
            return null;
        }
    }
}
