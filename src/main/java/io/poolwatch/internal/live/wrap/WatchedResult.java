package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.live.ledger.Work;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/**
 * A result whose reading the ledger sees. With a bound value, a driver may give the result at once, and all the waiting
 * is in its rows.
 *
 * <p>It is a proxy with every public interface of the driver's result. So a cast to the driver's interface still works,
 * and so does the release of a reference-counted result that an operator discards.
 */
final class WatchedResult implements InvocationHandler {

    final Result delegate;
    private final WorkTracker tracker;
    final Execution execution;

    /** The reading that is under way. A result is read once, so the mapper that runs is this one's. */
    private @Nullable Work reading;

    WatchedResult(Result delegate, WorkTracker tracker, Execution execution) {
        this.delegate = delegate;
        this.tracker = tracker;
        this.execution = execution;
    }

    Result proxy() {
        try {
            return (Result) Proxies.like(delegate, this);
        } catch (IllegalArgumentException | UnsupportedOperationException | Error noProxyPossible) {
            // Its rows then go unseen, which is better than failing the query. A native image throws an Error here.
            return delegate;
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        if (method.getDeclaringClass() == Wrapped.class && !(delegate instanceof Wrapped)) {
            return arguments == null || ((Class<?>) arguments[0]).isInstance(delegate)
                    ? tracker.escape(delegate)
                    : null;
        }
        if (arguments != null && method.getDeclaringClass() == Object.class) {
            return proxy == arguments[0];
        }
        boolean givesPublishers = method.getName().equals("flatMap");
        if (arguments != null && Publisher.class.isAssignableFrom(method.getReturnType())) {
            arguments[0] = watchMapper(arguments[0], givesPublishers);
        }
        Object answer = Proxies.call(delegate, method, arguments);
        return watchAnswer(answer, proxy, method.getReturnType(), givesPublishers);
    }

    private @Nullable Object watchAnswer(
            @Nullable Object answer, Object proxy, Class<?> declared, boolean hasSegments) {
        Object watched = answer;
        if (answer instanceof Result other) {
            watched = other == delegate ? proxy : new WatchedResult(other, tracker, execution).proxy();
        } else if (answer instanceof Publisher<?> rows) {
            watched = PassThrough.<Object>like(rows, actual -> {
                Work work = hasSegments || tracker.streamsValues
                        ? new Work(Work.Kind.ROWS, execution)
                        : Work.plainRows(execution);
                reading = work;
                tracker.read(work, rows, actual);
            });
        }
        return declared.isInstance(watched) ? watched : answer;
    }

    /** A mapper runs inside the driver, before any subscriber of ours sees the row. */
    @SuppressWarnings("unchecked")
    private Object watchMapper(Object mapper, boolean givesPublisher) {
        if (mapper instanceof BiFunction<?, ?, ?> && !(mapper instanceof Function)) {
            BiFunction<Object, Object, @Nullable Object> map = (BiFunction<Object, Object, @Nullable Object>) mapper;
            return (BiFunction<Object, Object, @Nullable Object>) (row, metadata) -> {
                Work work = enter();
                try {
                    return map.apply(row, metadata);
                } finally {
                    leave(work);
                }
            };
        }
        if (mapper instanceof Function<?, ?> && !(mapper instanceof BiFunction)) {
            Function<Object, @Nullable Object> map = (Function<Object, @Nullable Object>) mapper;
            return (Function<Object, @Nullable Object>) row -> {
                Work work = enter();
                try {
                    return givesPublisher ? watchSegment(map.apply(row)) : map.apply(row);
                } finally {
                    leave(work);
                }
            };
        }
        return mapper;
    }

    /** A publisher that has its value at hand holds nothing back. */
    private @Nullable Object watchSegment(@Nullable Object answer) {
        return answer instanceof Publisher<?> items && !(answer instanceof Callable)
                ? PassThrough.<Object>like(
                        items, actual -> tracker.read(new Work(Work.Kind.SEGMENT, execution), items, actual))
                : answer;
    }

    private @Nullable Work enter() {
        Work work = reading;
        if (work != null) {
            work.enterUserCode();
        }
        return work;
    }

    private static void leave(@Nullable Work work) {
        if (work != null) {
            work.leaveUserCode();
        }
    }
}
