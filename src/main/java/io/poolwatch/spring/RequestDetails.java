package io.poolwatch.spring;

import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.ScopeDetails;
import io.poolwatch.internal.live.origin.TraceIds;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.server.ServerWebExchange;

/** What a report says of a request. The label is its route's pattern, since the raw URL could hold ids and secrets. */
record RequestDetails(ServerWebExchange exchange, @Nullable Object agentsContext) implements ScopeDetails {

    private static final String PATTERN = "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";
    private static final String HANDLER = "org.springframework.web.reactive.HandlerMapping.bestMatchingHandler";
    private static final List<String> FUNCTIONS = List.of(
            "org.springframework.web.reactive.function.server.HandlerFunction",
            "kotlin.jvm.functions.Function1",
            "kotlin.jvm.functions.Function2");
    private static final Pattern TRACEPARENT =
            Pattern.compile("[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}(-.*)?");
    private static final int MAX_WRAPPERS = 8;

    /** Call this as the request's handling begins. */
    RequestDetails(ServerWebExchange exchange) {
        this(exchange, TraceIds.agentsContext());
    }

    @Override
    public String label() {
        return exchange.getRequest().getMethod() + " "
                + exchange.getAttributes().getOrDefault(PATTERN, "(no route)");
    }

    @Override
    public Object kind() {
        Object handler = exchange.getAttributes().getOrDefault(HANDLER, "");
        return List.of(
                exchange.getRequest().getMethod(),
                exchange.getAttributes().getOrDefault(PATTERN, ""),
                handler instanceof HandlerMethod method ? method.getMethod() : handler.getClass());
    }

    @Override
    public Origin handler() {
        Object handler = exchange.getAttribute(HANDLER);
        if (handler instanceof HandlerMethod method) {
            return Origin.ofMethod(
                    method.getBeanType().getName(), method.getMethod().getName());
        }
        return Optional.ofNullable(handler)
                .flatMap(function -> usersFunction(function, MAX_WRAPPERS))
                .map(frame -> new Origin(() -> List.of(frame)))
                .orElse(Origin.UNKNOWN);
    }

    @Override
    public @Nullable String traceId() {
        return Optional.ofNullable(agentsContext)
                .flatMap(TraceIds::ofOpenTelemetry)
                .orElseGet(this::traceIdOfHeader);
    }

    /** The last resort, for a service with no tracing of its own. A header is anyone's text, so it must be exact. */
    private @Nullable String traceIdOfHeader() {
        Matcher header = TRACEPARENT.matcher(
                Objects.toString(exchange.getRequest().getHeaders().getFirst("traceparent")));
        return header.matches() ? header.group(1) : null;
    }

    /** Looks through what filters and Kotlin's DSL put around a function. A lambda shows only the class it is in. */
    private static Optional<Frame> usersFunction(Object function, int wrappers) {
        Class<?> type = ClassUtils.getUserClass(function);
        Frame frame = Frame.ofClass(type);
        if (frame.isUsers()) {
            return Optional.of(frame);
        }
        List<Object> inside = Arrays.stream(type.getDeclaredFields())
                .filter(field -> FUNCTIONS.contains(field.getType().getName()))
                .flatMap(field -> Stream.ofNullable(read(field, function)))
                .toList();
        return inside.size() == 1 && wrappers > 0 ? usersFunction(inside.get(0), wrappers - 1) : Optional.empty();
    }

    private static @Nullable Object read(Field field, Object owner) {
        return !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()
                ? ReflectionUtils.getField(field, owner)
                : null;
    }
}
