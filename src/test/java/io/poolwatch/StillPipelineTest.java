package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.lab.db.Sql;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;

/** Each look at a pipeline keeps it alive through a concurrent collection, so one that stands still is left alone. */
class StillPipelineTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBorrowByHandThatStandsStillIsNotReadAgainWhileCallersWait(boolean scopeEnds) {
        try (Finder finder = new Finder(1)) {
            Last last = new Last();
            Mono<Connection> borrow = finder.factory.create().delayUntil(c -> Sql.value(c, "SELECT 1", Integer.class));
            (scopeEnds ? Poolwatch.scope(borrow) : borrow).subscribe(last);
            Disposable waiter = finder.hold();
            finder.pass(Duration.ofSeconds(1));
            int looks = last.looks.get();

            finder.pass(Duration.ofSeconds(10));

            assertThat(looks).isPositive();
            assertThat(last.looks).hasValue(looks);
            assertThat(finder.factory.counts().busy()).isOne();
            assertThat(finder.heard).extracting(Report::kind).contains(Report.Kind.STARVED);
            waiter.dispose();
            Mono.from(last.connection.close()).block();
        }
    }

    /** Keeps its connection, and counts how often it is asked about itself. */
    private static final class Last implements CoreSubscriber<Connection>, Scannable {

        final AtomicInteger looks = new AtomicInteger();
        Connection connection;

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
            looks.incrementAndGet();
            return null;
        }
    }
}
