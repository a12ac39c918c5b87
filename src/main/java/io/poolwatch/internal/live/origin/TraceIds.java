package io.poolwatch.internal.live.origin;

import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.ScopeDetails;
import io.poolwatch.internal.upstream.Classes;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * Reads a trace id from a scope's own Reactor context. A thread's current span would not do at a borrow, since it
 * can be another request's. The tracing libraries need not be there, so they are called by reflection.
 */
public final class TraceIds {

    private static final String OBSERVATION_KEY = "micrometer.observation";
    private static final String OPEN_TELEMETRY_CONTEXT = "io.opentelemetry.context.Context";
    private static final Pattern VALID = Pattern.compile("(?!0+$)[0-9a-fA-F]{16,32}");

    private static final @Nullable Method AGENTS_CURRENT = agentsCurrent();

    private TraceIds() {}

    /**
     * The OpenTelemetry agent's context on this thread, or null with no agent. The agent keeps a request's span only
     * there, so ask where a request's handling begins and nowhere later.
     */
    public static @Nullable Object agentsContext() {
        try {
            return AGENTS_CURRENT == null ? null : AGENTS_CURRENT.invoke(null);
        } catch (ReflectiveOperationException refused) {
            return null;
        }
    }

    private static @Nullable Method agentsCurrent() {
        try {
            return Class.forName("io.opentelemetry.javaagent.shaded." + OPEN_TELEMETRY_CONTEXT, true, null)
                    .getMethod("current");
        } catch (ReflectiveOperationException | LinkageError noAgent) {
            return null;
        }
    }

    /** These details, with the trace id that the context has when it is asked for, or else with their own. */
    public static ScopeDetails addTo(ScopeDetails details, ContextView context) {
        return context.isEmpty() ? details : new Traced(details, context);
    }

    private record Traced(ScopeDetails details, ContextView context) implements ScopeDetails {

        @Override
        public String label() {
            return details.label();
        }

        @Override
        public @Nullable Object kind() {
            return details.kind();
        }

        @Override
        public Origin handler() {
            return details.handler();
        }

        @Override
        public @Nullable String traceId() {
            return context.getOrEmpty(OBSERVATION_KEY)
                    .flatMap(TraceIds::ofObservation)
                    .or(() -> context.stream()
                            .map(Map.Entry::getValue)
                            .flatMap(value -> ofOpenTelemetry(value).stream())
                            .findFirst())
                    .orElseGet(details::traceId);
        }
    }

    private static Optional<String> ofObservation(Object observation) {
        try {
            Library micrometer = new Library(observation.getClass(), "io.micrometer.");
            Class<?> tracing = micrometer
                    .find("tracing.handler.TracingObservationHandler$TracingContext")
                    .orElse(null);
            if (tracing == null) {
                // Actuator observes each request, with or without tracing.
                return Optional.empty();
            }
            Object values = micrometer.call("observation.Observation", "getContext", observation);
            Object traced = micrometer
                    .type("observation.Observation$ContextView")
                    .getMethod("get", Object.class)
                    .invoke(values, tracing);
            Object span = tracing.getMethod("getSpan").invoke(traced);
            Object ids = micrometer.call("tracing.Span", "context", span);
            return valid(micrometer.call("tracing.TraceContext", "traceId", ids));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError notTraced) {
            return Optional.empty();
        }
    }

    /** The key is private, so the value is known by its type. The agent has the same classes under a prefix. */
    public static Optional<String> ofOpenTelemetry(Object value) {
        return Arrays.stream(value.getClass().getInterfaces())
                .filter(type -> type.getName().endsWith(OPEN_TELEMETRY_CONTEXT))
                .findFirst()
                .flatMap(type -> ofOpenTelemetry(value, type));
    }

    private static Optional<String> ofOpenTelemetry(Object context, Class<?> type) {
        try {
            Library api = new Library(type, type.getName().replace("context.Context", "api.trace."));
            Object span = api.type("Span").getMethod("fromContext", type).invoke(null, context);
            return valid(api.call("SpanContext", "getTraceId", api.call("Span", "getSpanContext", span)));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError notTraced) {
            return Optional.empty();
        }
    }

    private static Optional<String> valid(Object id) {
        return Optional.of(id.toString()).filter(VALID.asMatchPredicate());
    }

    /** The classes under a prefix, as the loader of one of them sees them. */
    private record Library(Class<?> member, String prefix) {

        /** The few names that were asked for, whether or not they were found. */
        private static final ClassValue<Map<String, Optional<Class<?>>>> FOUND = new ClassValue<>() {
            @Override
            protected Map<String, Optional<Class<?>>> computeValue(Class<?> member) {
                return new ConcurrentHashMap<>();
            }
        };

        Optional<Class<?>> find(String name) {
            return FOUND.get(member)
                    .computeIfAbsent(prefix + name, full -> Classes.named(full, member.getClassLoader()));
        }

        Class<?> type(String name) throws ClassNotFoundException {
            return find(name).orElseThrow(ClassNotFoundException::new);
        }

        Object call(String type, String getter, Object target) throws ReflectiveOperationException {
            return type(type).getMethod(getter).invoke(target);
        }
    }
}
