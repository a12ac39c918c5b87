package io.poolwatch.internal.live.wrap;

import io.poolwatch.LeaseListener;
import io.poolwatch.internal.engine.Watcher;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryMetadata;
import io.r2dbc.spi.ConnectionMetadata;
import io.r2dbc.spi.IsolationLevel;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.publisher.TestPublisher;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A watcher over a driver that the test plays: it grants, answers and fails when it is told to. */
public final class Wire implements ConnectionFactory {

    public final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    /** The calls that reached the driver, and with "sent" those that were subscribed to. */
    public final List<String> calls = new ArrayList<>();

    public final Map<String, Publisher<?>> answers = new HashMap<>();
    public final Connection driver = record(Connection.class);
    public final Watcher watcher;
    public boolean empty;
    public boolean autoCommit = true;

    /** Keeps every handle reachable, so that no test depends on when the collector runs. */
    public final List<WorkTracker> kept = new ArrayList<>();

    public Wire(boolean protect) {
        answers.put("validate", Mono.just(true));
        watcher = new Watcher(
                this,
                new Settings("", Duration.ofSeconds(30), Duration.ofSeconds(5), protect, protect, true, false, false),
                time);
        watcher.addListener(new LeaseListener() {
            @Override
            public void waited(long nanos, boolean granted) {
                watcher.ledger().view().holders().forEach(holder -> kept.add(WorkTracker.of(holder.lease())));
            }
        });
    }

    @Override
    public Mono<Connection> create() {
        return watcher.watch(
                empty ? Mono.never() : Mono.just(record(Connection.class)).hide(), null);
    }

    @Override
    public ConnectionFactoryMetadata getMetadata() {
        return () -> "PostgreSQL";
    }

    /** The hold on a pipeline that has been collected. */
    public static WeakPipeline collected() {
        Wire wire = new Wire(false);
        wire.borrow();
        WeakPipeline pipeline = WeakPipeline.of(wire.holder().lease()).orElseThrow();
        pipeline.clear();
        return pipeline;
    }

    public Connection borrow() {
        return watcher.watch(Mono.just(driver).hide(), null).toFuture().join();
    }

    public LeaseView holder() {
        return watcher.ledger().view().holders().get(0);
    }

    public void pass(long millis) {
        time.advanceTimeBy(Duration.ofMillis(millis));
    }

    /** A publisher for the driver to answer calls of this name with. */
    public <T> TestPublisher<T> answer(String method) {
        TestPublisher<T> answer = TestPublisher.create();
        answers.put(method, answer.flux());
        return answer;
    }

    private <T> T record(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    String name = method.getName();
                    Class<?> result = method.getReturnType();
                    if (name.equals("getMetadata") || name.equals("toString")) {
                        return result == String.class ? "driver" : new Metadata("PostgreSQL", "15");
                    }
                    if (name.equals("isAutoCommit")) {
                        return autoCommit;
                    }
                    calls.add(name + (arguments == null ? "" : Arrays.deepToString(arguments)));
                    if (result == Publisher.class) {
                        return Flux.defer(() -> {
                            calls.add("sent " + name);
                            return Flux.<Object>from(answers.getOrDefault(name, Flux.empty()));
                        });
                    }
                    return result.isInterface() ? record(result) : IsolationLevel.SERIALIZABLE;
                }));
    }

    private record Metadata(String getDatabaseProductName, String getDatabaseVersion) implements ConnectionMetadata {}
}
