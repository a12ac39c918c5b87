package io.poolwatch.load;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryMetadata;
import io.r2dbc.spi.ConnectionMetadata;
import io.r2dbc.spi.IsolationLevel;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.ValidationDepth;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A driver with no I/O. It answers a command at once or through a queue that the storm's threads work off, at random. */
final class StormDriver implements ConnectionFactory, StormShapes.Timing {

    /** Long enough for the finder to judge a connection whose borrower still waits. */
    private static final long STALL_MILLIS = 150;

    /** One answer in so many stalls. */
    enum Stalls {
        NEVER(0),
        SELDOM(300),
        /** One request then often meets several, as when a rollback is as slow as the statement before it. */
        OFTEN(4);

        private final int oneIn;

        Stalls(int oneIn) {
            this.oneIn = oneIn;
        }

        boolean now() {
            return oneIn > 0 && ThreadLocalRandom.current().nextInt(oneIn) == 0;
        }
    }

    private final Scheduler clock;
    private final Stalls stalls;
    private final Queue<Runnable> answers = new ConcurrentLinkedQueue<>();
    private final AtomicInteger strays = new AtomicInteger();
    private final AtomicInteger pending = new AtomicInteger();
    private final Map<Connection, Session> sessions = new ConcurrentHashMap<>();

    StormDriver(Scheduler clock, Stalls stalls) {
        this.clock = clock;
        this.stalls = stalls;
    }

    @Override
    public Mono<Connection> create() {
        return Mono.fromSupplier(this::connection);
    }

    @Override
    public ConnectionFactoryMetadata getMetadata() {
        return () -> "PostgreSQL";
    }

    /** Gives a value some time later, on any of the storm's threads. It serves the shapes as a timer too. */
    @Override
    public Mono<Boolean> later() {
        return Mono.create(sink -> {
            Runnable answer = () -> execute(() -> sink.success(true));
            if (stalls.now()) {
                clock.schedule(answer, STALL_MILLIS, TimeUnit.MILLISECONDS);
            } else {
                answer.run();
            }
        });
    }

    /** The statements that ran in a transaction that another request had begun. */
    long strayStatements() {
        return strays.get();
    }

    long sessionsInTransaction() {
        return sessions.values().stream().filter(session -> session.open).count();
    }

    @Override
    public void execute(Runnable task) {
        pending.incrementAndGet();
        answers.add(task);
    }

    /** Gives answers until no more than this many are due. */
    void answerAllBut(int left) {
        while (pending.get() > left) {
            Runnable answer = answers.poll();
            if (answer == null) {
                return;
            }
            pending.decrementAndGet();
            answer.run();
        }
    }

    private Mono<Boolean> answer() {
        return Mono.defer(() ->
                ThreadLocalRandom.current().nextInt(3) == 0 ? Mono.just(true).hide() : later());
    }

    private Connection connection() {
        Session session = new Session();

        ConnectionMetadata metadata = mock(ConnectionMetadata.class, (self, method, arguments) -> "PostgreSQL");
        Connection connection = mock(Connection.class, (self, method, arguments) -> switch (method.getName()) {
            case "createStatement" -> statement(session, (String) arguments[0]);
            case "getMetadata" -> metadata;
            case "isAutoCommit" -> !session.believedOpen;
            case "getTransactionIsolationLevel" -> IsolationLevel.READ_COMMITTED;
            case "validate" -> arguments[0] == ValidationDepth.LOCAL ? answer() : session.exchange(null);
            case "beginTransaction" -> session.command(true);
            case "commitTransaction", "rollbackTransaction" -> session.command(false);
            default -> Mono.empty();
        });
        sessions.put(connection, session);
        return connection;
    }

    /** As on r2dbc-postgresql, an insert with its bound value is sent when its result is read, and other SQL at once. */
    private Statement statement(Session session, String sql) {
        boolean bound = sql.startsWith("INSERT");
        Flux<Long> rows = bound ? session.exchange(null).flatMapMany(any -> Flux.just(1L, 2L)) : Flux.empty();
        Result result = mock(Result.class, (self, method, arguments) -> rows);
        Mono<Result> results = bound
                ? Mono.just(result).hide()
                : session.exchange(sql.equals("BEGIN")).thenReturn(result);
        return mock(
                Statement.class, (self, method, arguments) -> method.getName().equals("execute") ? results : self);
    }

    /** As with real drivers, what was sent takes effect despite a cancel, and a command that seems needless is skipped. */
    private final class Session {
        private volatile boolean open;
        private volatile boolean believedOpen;
        private Object owner;
        private long sent;
        private long answered;

        Mono<Void> command(boolean opens) {
            return Mono.defer(
                    () -> believedOpen == opens ? Mono.empty() : exchange(opens).then());
        }

        /** With null, it leaves the transaction as it is. Each answer says how that stood after it. */
        Mono<Boolean> exchange(Boolean opens) {
            return Mono.create(sink -> {
                Runnable hear = send(opens, sink.contextView().getOrDefault(StormShapes.REQUEST, null));
                answer().subscribe(any -> {
                    hear.run();
                    sink.success(true);
                });
            });
        }

        private synchronized Runnable send(Boolean opens, Object request) {
            if (open && request != null && !request.equals(owner)) {
                strays.incrementAndGet();
            }
            owner = open ? owner : request;
            open = opens == null ? open : opens;
            long number = ++sent;
            boolean after = open;
            return () -> hear(number, after);
        }

        private synchronized void hear(long number, boolean opens) {
            if (number > answered) {
                answered = number;
                believedOpen = opens;
            }
        }
    }

    private static <T> T mock(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> switch (method.getName()) {
                    case "hashCode" -> System.identityHashCode(self);
                    case "equals" -> self == arguments[0];
                    case "toString" -> type.getSimpleName();
                    default -> handler.invoke(self, method, arguments);
                }));
    }
}
