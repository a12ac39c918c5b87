package io.poolwatch.testing;

import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryMetadata;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.test.MockResult;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A network driver whose database answers only when the test says so. Like r2dbc-postgresql, it learns of a transaction
 * from the answer to BEGIN, skips a rollback until then, and cannot take back what it has sent.
 */
public final class SlowDriver implements ConnectionFactory {

    private record Answer(Session session, Runnable give) {}

    private final Queue<Answer> inFlight = new ArrayDeque<>();
    private final List<Session> sessions = new ArrayList<>();
    private final List<String> committed = new ArrayList<>();
    private final Map<String, Runnable> beforeSending = new HashMap<>();

    @Override
    public Publisher<Connection> create() {
        return Mono.fromSupplier(() -> {
            Session session = new Session();
            sessions.add(session);
            return proxy(Connection.class, session::call);
        });
    }

    @Override
    public ConnectionFactoryMetadata getMetadata() {
        return () -> "PostgreSQL";
    }

    /** Runs the action when this statement or savepoint has been subscribed to, and is not yet in the driver's queue. */
    public void beforeSending(String sqlOrName, Runnable action) {
        beforeSending.put(sqlOrName, action);
    }

    /** Answers the oldest command. */
    public void answerOne() {
        inFlight.remove().give().run();
    }

    /** Answers the oldest command of some session that waits for an answer, if any does. */
    public void answerAny(Random random) {
        List<Answer> due = List.copyOf(inFlight);
        if (!due.isEmpty()) {
            Session session = due.get(random.nextInt(due.size())).session();
            Answer oldest = due.stream()
                    .filter(answer -> answer.session() == session)
                    .findFirst()
                    .orElseThrow();
            inFlight.remove(oldest);
            oldest.give().run();
        }
    }

    /** Answers until nothing more is sent. */
    public void answerAll() {
        while (!inFlight.isEmpty()) {
            answerOne();
        }
    }

    public long sessionsInTransaction() {
        return sessions.stream().filter(session -> session.open).count();
    }

    /** The statements whose work is committed. */
    public List<String> committed() {
        return committed;
    }

    private record Call(String name, Object[] arguments, Object target) {}

    private static <T> T proxy(Class<T> type, Function<Call, Object> answer) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (target, method, arguments) -> switch (method.getName()) {
                    case "hashCode" -> System.identityHashCode(target);
                    case "equals" -> target == arguments[0];
                    case "toString" -> "slow";
                    default -> answer.apply(new Call(method.getName(), arguments, target));
                }));
    }

    private final class Session {

        private final List<String> uncommitted = new ArrayList<>();
        private final Map<Object, Integer> savepoints = new HashMap<>();
        private boolean open;

        Object call(Call call) {
            return switch (call.name()) {
                case "beginTransaction" -> send(() -> open = true);
                case "commitTransaction" -> Mono.defer(() -> open ? send(() -> end(true)) : Mono.empty());
                case "rollbackTransaction" -> Mono.defer(() -> open ? send(() -> end(false)) : Mono.empty());
                case "createSavepoint" ->
                    send((String) call.arguments()[0], () -> savepoints.put(call.arguments()[0], uncommitted.size()));
                case "rollbackTransactionToSavepoint" -> send(() -> undoSince(savepoints.get(call.arguments()[0])));
                case "isAutoCommit" -> !open;
                case "validate" ->
                    call.arguments()[0].toString().equals("LOCAL")
                            ? Mono.just(true)
                            : send(() -> {}).thenReturn(true);
                case "createStatement" -> statement((String) call.arguments()[0]);
                case "createBatch" -> batch();
                case "getMetadata" -> null;
                default -> Mono.empty();
            };
        }

        private Statement statement(String sql) {
            Mono<Result> result = send(sql, () -> {
                        open |= sql.equals("BEGIN");
                        (open ? uncommitted : committed).add(sql);
                    })
                    .thenReturn(MockResult.empty());
            return proxy(Statement.class, call -> call.name().equals("execute") ? result.flux() : call.target());
        }

        private Batch batch() {
            List<Statement> statements = new ArrayList<>();
            return proxy(Batch.class, call -> {
                if (call.name().equals("execute")) {
                    return Flux.fromIterable(statements).flatMap(Statement::execute);
                }
                statements.add(statement((String) call.arguments()[0]));
                return call.target();
            });
        }

        private void undoSince(int savepoint) {
            if (open) {
                uncommitted.subList(savepoint, uncommitted.size()).clear();
            }
        }

        private void end(boolean commit) {
            if (commit) {
                committed.addAll(uncommitted);
            }
            uncommitted.clear();
            open = false;
        }

        private Mono<Void> send(String name, Runnable effect) {
            return send(effect)
                    .doFirst(() -> beforeSending.getOrDefault(name, () -> {}).run());
        }

        private Mono<Void> send(Runnable effect) {
            return Mono.create(sink -> inFlight.add(new Answer(this, () -> {
                effect.run();
                sink.success();
            })));
        }
    }
}
