package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ValidationDepth;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** After a cancel, the cleanup of one of Spring's nested transactions may close the other's connection. */
class NestedCleanupTest {

    private static final int SEEDS = 400;
    private static final int STEPS = 16;

    /** After so many answers, some of the seeds are in the middle of a cleanup. */
    private static final int STEPS_INTO_CLEANUP = 5;

    @Test
    void noConnectionIsReportedAsLostThatASlowCleanupStillReturns() {
        int reported = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            try (OnASlowDriver service = unprotected()) {
                List<Report> heard = Finder.heardFrom(service.factory);

                timeOutAndHangUp(service, new Random(seed), STEPS);
                service.settle();

                assertThat(leaksAmong(heard)).as("seed %d", seed).isLessThanOrEqualTo(service.lent());
                reported += leaksAmong(heard);
            }
        }
        assertThat(reported).as("true losses").isPositive();
    }

    @Test
    void aCleanupThatIsNeverAnsweredDelaysTheReportByFiveSecondsOnly() {
        int delayed = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            try (OnASlowDriver service = unprotected()) {
                List<Report> heard = Finder.heardFrom(service.factory);

                timeOutAndHangUp(service, new Random(seed), STEPS_INTO_CLEANUP);
                service.time.advanceTimeBy(Duration.ofSeconds(2));
                int early = leaksAmong(heard);
                service.time.advanceTimeBy(Duration.ofMillis(3200));

                delayed += leaksAmong(heard) - early;
            }
        }
        assertThat(delayed).isPositive();
    }

    private static OnASlowDriver unprotected() {
        return new OnASlowDriver(
                3, Finder.QUIET.withProtect(false), pool -> pool.preRelease(NestedCleanupTest::roundTrip));
    }

    private static int leaksAmong(List<Report> heard) {
        return Collections.frequency(Host.kinds(heard), Report.Kind.LEAK);
    }

    /** It makes a return take time, so that a timeout can fall inside one. */
    private static Mono<Void> roundTrip(Connection connection) {
        return Mono.from(connection.validate(ValidationDepth.REMOTE)).then();
    }

    /** The database answers each connection at a pace of its own, and the finder looks between any two answers. */
    private static void timeOutAndHangUp(OnASlowDriver service, Random random, int steps) {
        Sinks.One<Boolean> timeout = Sinks.one();
        Mono<Void> audit = service.inNewTransaction(service.write("audit")).timeout(timeout.asMono(), Mono.empty());
        Disposable caller = Poolwatch.scope(service.inTransaction(audit.then(service.write("order"))))
                .subscribe(null, error -> {});
        int timeoutAt = 1 + random.nextInt(6);
        int hangUpAt = timeoutAt + random.nextInt(6);
        for (int step = 0; step < steps; step++) {
            if (step == timeoutAt) {
                timeout.tryEmitValue(true);
            }
            if (step == hangUpAt) {
                caller.dispose();
            }
            service.time.advanceTimeBy(Duration.ofMillis(150));
            service.driver.answerAny(random);
        }
    }
}
