package io.poolwatch.spring;

import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.instrumentation.reactor.v3_1.ContextPropagationOperator;
import io.poolwatch.Poolwatch;
import io.poolwatch.Report;
import io.poolwatch.WatchedConnectionFactory;
import io.poolwatch.testing.Eventually;
import io.poolwatch.testing.Failing;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.http.server.reactive.MockServerHttpResponse;
import org.springframework.mock.web.server.MockServerWebExchange;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.config.EnableWebFlux;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** What is said of a request when no line is known: its handler, and its trace id. */
class RequestOriginsTest {

    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String SPAN = "00f067aa0ba902b7";

    @RestController
    @EnableWebFlux
    static class Desk {

        private final ConnectionFactory pool;

        Desk(ConnectionFactory pool) {
            this.pool = pool;
        }

        @GetMapping("/annotated")
        Mono<Void> browse() {
            return DatabaseClient.create(pool).sql("SELECT * FROM volume").then();
        }

        @GetMapping("/leak")
        Mono<Void> leak() {
            return Mono.from(pool.create()).then();
        }

        @Bean
        RouterFunction<ServerResponse> routes() {
            return RouterFunctions.route()
                    .GET(
                            "/functional",
                            request -> browse().then(ServerResponse.ok().build()))
                    .filter((request, next) -> next.handle(request))
                    .build();
        }
    }

    private final ReactiveWebApplicationContextRunner service =
            Library.service().withUserConfiguration(Desk.class);

    @Test
    void theHandlerStandsInForAHandMadeClientsLine() {
        service.run(context -> {
            assertThat(Library.leaseOf(context, () -> get(context, "/annotated", ""))
                            .toString())
                    .contains("in RequestOriginsTest.browse");
            assertThat(Library.leaseOf(context, () -> get(context, "/functional", ""))
                            .toString())
                    .contains("in RequestOriginsTest");
        });
    }

    /** Time is put down to an origin by a request's kind, so two handlers must not share one. */
    @Test
    void handlersOnOneRouteAreOfDifferentKinds() throws NoSuchMethodException {
        assertThat(kindOf("browse")).isEqualTo(kindOf("browse")).isNotEqualTo(kindOf("leak"));
    }

    @Test
    void aTraceparentHeaderCountsOnlyIfItIsValid() {
        service.run(context -> assertThat(reportOf(context, get(context, "/leak", "00-" + TRACE + "-" + SPAN + "-01")))
                .contains(TRACE));
        service.run(context -> assertThat(reportOf(context, get(context, "/leak", "00-secret-" + SPAN + "-01")))
                .doesNotContain("trace id", "secret"));
    }

    @Test
    void anObservationsTraceIdComesBeforeTheHeaders() {
        List<MutableSpan> spans = new CopyOnWriteArrayList<>();
        SpanHandler recorder = new SpanHandler() {
            @Override
            public boolean end(TraceContext trace, MutableSpan span, Cause cause) {
                return spans.add(span);
            }
        };
        try (Tracing brave = Tracing.newBuilder().addSpanHandler(recorder).build()) {
            var tracer = new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig().observationHandler(new DefaultTracingObservationHandler(tracer));

            service.withBean(ObservationRegistry.class, () -> registry).run(context -> {
                String report = reportOf(context, get(context, "/leak", "00-" + TRACE + "-" + SPAN + "-01"));

                assertThat(report).contains(spans.get(0).traceId()).doesNotContain(TRACE);
            });
        }
    }

    @Test
    void aPlainScopeTakesOpenTelemetrysIdFromItsContextAndNotFromTheThread() {
        var traced = io.opentelemetry.context.Context.root()
                .with(Span.wrap(SpanContext.create(TRACE, SPAN, TraceFlags.getSampled(), TraceState.getDefault())));
        UnaryOperator<Context> store = it -> ContextPropagationOperator.storeOpenTelemetryContext(it, traced);

        service.run(context ->
                assertThat(reportOf(context, leak(context).contextWrite(store))).contains(TRACE));
        service.run(context -> {
            try (var current = traced.makeCurrent()) {
                assertThat(reportOf(context, leak(context))).doesNotContain("trace id");
            }
        });
    }

    private static Object kindOf(String method) throws NoSuchMethodException {
        MockServerWebExchange exchange = MockServerWebExchange.from(MockServerHttpRequest.get("/books"));
        exchange.getAttributes().put(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE, "/books");
        exchange.getAttributes()
                .put(
                        HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE,
                        new HandlerMethod(new Desk(null), Desk.class.getDeclaredMethod(method)));
        return new RequestDetails(exchange).kind();
    }

    private static Mono<Void> leak(ApplicationContext context) {
        return Failing.scope(context.getBean(Desk.class).leak());
    }

    private static String reportOf(ApplicationContext context, Publisher<?> leak) {
        WatchedConnectionFactory pool =
                Poolwatch.find(context.getBean(ConnectionFactory.class)).orElseThrow();
        Mono.from(leak).block();
        Eventually.holds(() -> {
            System.gc();
            assertThat(pool.reports()).extracting(Report::kind).containsExactly(Report.Kind.LEAK);
        });
        return pool.reports().get(0).message();
    }

    private static Mono<Void> get(ApplicationContext context, String path, String traceparent) {
        return WebHttpHandlerBuilder.applicationContext(context)
                .build()
                .handle(
                        MockServerHttpRequest.get(path)
                                .header("traceparent", traceparent)
                                .build(),
                        new MockServerHttpResponse());
    }
}
