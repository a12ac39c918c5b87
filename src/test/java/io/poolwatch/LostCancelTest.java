package io.poolwatch;

import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.testing.Subscribers;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Reactor can lose a cancel that meets a subscription on another thread, as in {@code onErrorResume}. The rest of a
 * transaction then runs after its rollback, and Spring gives it a connection of its own, in auto-commit.
 */
class LostCancelTest extends OnASlowDriver {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theRestOfACancelledTransactionIsNotCommittedOnAnotherConnection(boolean scoped) {
        Mono<Void> order = inTransaction(write("first").then(losingItsCancel(later("second"))));

        cancelAfterItsFirstWrite(scoped ? Poolwatch.scope(order) : order);

        assertWholeWith();
    }

    @Test
    void workThatIsShieldedFromTheCancelOnPurposeGoesOn() {
        cancelAfterItsFirstWrite(
                Poolwatch.scope(inTransaction(write("first").then(later("audit").cache()))));

        assertWholeWith("audit");
    }

    @Test
    void soDoesWorkBehindAnOperatorOfTheUsersOwnThatKeepsTheCancelBack() {
        Mono<Void> audit = Subscribers.droppingCancelsInAClosure(later("audit"));

        cancelAfterItsFirstWrite(Poolwatch.scope(inTransaction(write("first").then(audit))));

        assertWholeWith("audit");
    }

    @Test
    void whatFollowsATransactionThatTimedOutIsSent() {
        Mono<Void> order = inTransaction(write("first").then(Mono.never()));
        Poolwatch.scope(order.timeout(Duration.ofMillis(500), later("fallback"), time))
                .subscribe();

        settle();

        assertWholeWith("fallback");
    }

    private void cancelAfterItsFirstWrite(Mono<Void> request) {
        Disposable caller = request.subscribe();
        driver.answerAll();
        caller.dispose();
        settle();
    }

    private Mono<Void> later(String sql) {
        return slowly().then(write(sql));
    }

    /** It stands for an operator that is meant to pass a cancel on, and loses this one in a race. */
    private static Mono<Void> losingItsCancel(Mono<Void> work) {
        return PassThrough.mono(work, actual -> new PassThrough<Void>(actual) {
            @Override
            public void cancel() {}
        });
    }
}
