package io.poolwatch.load;

import io.poolwatch.Report;
import io.poolwatch.testing.Decorators;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * One caller in a storm, and the witness against a false leak. It counts the connections that its code was given and
 * has not closed, so a report of a leak is false if the caller ends up with none.
 */
final class StormRequest extends BaseSubscriber<Object> {

    private final AtomicInteger unclosed = new AtomicInteger();
    private final Queue<Report> accusations = new ConcurrentLinkedQueue<>();
    private final Context context;
    private final AtomicInteger cancelled;
    private final Consumer<Connection> given;

    /**
     * Makes a caller.
     *
     * @param cancelled goes up if the cancel comes before the request has ended
     * @param given is told of each connection that the caller's code gets
     */
    StormRequest(int number, AtomicInteger cancelled, Consumer<Connection> given) {
        context = Context.of(StormRequest.class, this, StormShapes.REQUEST, number);
        this.given = given;
        this.cancelled = cancelled;
    }

    /** Lets each request see its connections. It stands outside the finder, and in the unwatched runs too. */
    static ConnectionFactory witnessed(ConnectionFactory factory) {
        return Decorators.factory(factory, () -> {
            Mono<Connection> create = Mono.from(factory.create());
            return Mono.deferContextual(context -> create.map(context.get(StormRequest.class)::follow));
        });
    }

    void accuse(Report leak) {
        accusations.add(leak);
    }

    /** Call this once everything has come to rest. If any is false it prints them all, since such a race seldom repeats. */
    int falseAccusations() {
        int count = Math.max(0, accusations.size() - unclosed.get());
        if (count > 0) {
            accusations.forEach(leak -> System.out.println("Possibly false: " + leak.message()));
        }
        return count;
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    protected void hookOnCancel() {
        cancelled.incrementAndGet();
    }

    @Override
    protected void hookOnError(Throwable someShapesFail) {}

    private Connection follow(Connection connection) {
        given.accept(connection);
        unclosed.incrementAndGet();
        AtomicBoolean closed = new AtomicBoolean();
        return Decorators.wrapped(connection, method -> {
            if (method.equals("close") && closed.compareAndSet(false, true)) {
                unclosed.decrementAndGet();
            }
        });
    }
}
