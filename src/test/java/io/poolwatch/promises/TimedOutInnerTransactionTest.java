package io.poolwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Poolwatch;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.transaction.annotation.Propagation;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

/** On each real driver, a timeout fires just as an inner transaction begins, and the outer one goes on with a write. */
class TimedOutInnerTransactionTest extends ServiceFixture {

    @ParameterizedTest
    @EnumSource(Backend.class)
    void afterASavepointTheWriteIsCommitted(Backend backend) {
        service = new Service(backend, 2, DEFAULTS);

        StepVerifier.create(order(Propagation.NESTED)).expectComplete().verify(LIMIT);

        assertThat(service.witness.rows()).containsExactly(1L, 3L);
        assertWhole(2);
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void afterANewTransactionTheRequestFailsAndCommitsNothing(Backend backend) {
        service = new Service(backend, 2, DEFAULTS);

        StepVerifier.create(order(Propagation.REQUIRES_NEW))
                .expectErrorSatisfies(error -> assertThat(error).hasStackTraceContaining("Poolwatch did not send it"))
                .verify(LIMIT);

        assertWhole(2);
        assertThat(service.witness.rows()).isEmpty();
    }

    private Mono<Void> order(Propagation propagation) {
        Sinks.Empty<Void> timeout = Sinks.empty();
        Mono<Void> inner =
                service.transaction(propagation).transactional(service.insert(2).doFirst(timeout::tryEmitEmpty));
        return Poolwatch.scope(service.transaction()
                .transactional(service.insert(1)
                        .then(inner.timeout(timeout.asMono(), Mono.empty()))
                        .then(service.insert(3))));
    }
}
