package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.internal.live.ledger.Scope;
import io.r2dbc.spi.Clob;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Parameters;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.test.MockConnection;
import io.r2dbc.spi.test.MockConnectionFactory;
import io.r2dbc.spi.test.MockStatement;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.util.context.ContextView;

/** Reactor restores thread-locals around each row unless the driver's context is empty, so ours stay out of it. */
class RowContextTest {

    /** Its one row is the context in which it is read. */
    private final Result result = (Result) Proxy.newProxyInstance(
            Result.class.getClassLoader(),
            new Class<?>[] {Result.class},
            (proxy, method, arguments) -> Flux.deferContextual(Flux::just));

    private final WatchedConnectionFactory factory = Poolwatch.watch(
            MockConnectionFactory.builder()
                    .connection(MockConnection.builder()
                            .statement(MockStatement.builder().result(result).build())
                            .build())
                    .build(),
            Finder.QUIET);

    @AfterEach
    void close() {
        factory.dispose();
    }

    @Test
    void rowsInAScopeGetTheEmptyContextThatTheyWouldGetUnwatched() {
        StepVerifier.create(Poolwatch.scope(contextOf(it -> it.map(row -> row))))
                .assertNext(context -> assertThat(context.isEmpty()).isTrue())
                .verifyComplete();
    }

    @Test
    void theUsersOwnContextReachesTheDriver() {
        StepVerifier.create(
                        Poolwatch.scope(contextOf(it -> it.map(row -> row))).contextWrite(it -> it.put("tenant", 7)))
                .assertNext(
                        context -> assertThat(context.<Integer>get("tenant")).isEqualTo(7))
                .verifyComplete();
    }

    @Test
    void aSegmentsPublisherMayBorrowAndSoStaysInTheScope() {
        StepVerifier.create(Poolwatch.scope(contextOf(it -> it.flatMap(Mono::just))))
                .assertNext(context -> assertThat(context.hasKey(Scope.class)).isTrue())
                .verifyComplete();
    }

    @Test
    void aBoundLargeObjectMayBorrowAndSoStaysInTheScope() {
        Flux<Object> rows = Flux.usingWhen(
                factory.create(),
                c -> Flux.from(c.createStatement("INSERT INTO copies VALUES ($1)")
                                .bind(0, Parameters.in(Clob.from(Mono.just("text"))))
                                .execute())
                        .flatMap(it -> it.map(row -> row)),
                Connection::close);

        StepVerifier.create(Poolwatch.scope(rows).cast(ContextView.class))
                .assertNext(context -> assertThat(context.hasKey(Scope.class)).isTrue())
                .verifyComplete();
    }

    private Flux<ContextView> contextOf(Function<Result, Publisher<?>> reading) {
        return Flux.usingWhen(
                factory.create(),
                c -> Flux.from(c.createStatement("SELECT 1").execute())
                        .flatMap(reading)
                        .cast(ContextView.class),
                Connection::close);
    }
}
