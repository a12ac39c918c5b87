package io.poolwatch.load;

import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Result;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The ways of borrowing that a storm tries. Each calls {@code close()} only when it is about to subscribe to it. */
final class StormShapes {

    /**
     * One way of borrowing.
     *
     * @param share its part of the storm. The costly shapes, and those that soon empty a pool, have less
     */
    record Shape(String name, int share, Function<StormShapes, Publisher<?>> code, List<Trait> traits) {

        Shape(String name, int share, Function<StormShapes, Publisher<?>> code, Trait... traits) {
            this(name, share, code, List.of(traits));
        }

        boolean has(Trait trait) {
            return traits.contains(trait);
        }

        ConnectionPoolConfiguration.Builder configure(ConnectionPoolConfiguration.Builder pool) {
            return has(Trait.ACQUIRE_TIMEOUT) ? pool.maxAcquireTime(Duration.ofHours(1)) : pool;
        }
    }

    /** The pauses and the other thread of a storm. */
    interface Timing extends Executor {
        /** Gives a value some time later. */
        Mono<Boolean> later();
    }

    /** The key of the request's number in the context. */
    static final String REQUEST = "request";

    private static final String INSERT = "INSERT INTO written (request, part) VALUES ($1, 0)";

    enum Trait {
        /** Some path through it has no return, so protection need not keep it from losing a connection. */
        UNSOUND,
        /** Its own code cuts its write short and still succeeds. */
        SUCCEEDS_UNWRITTEN,
        /** The pool has a {@code maxAcquireTime}. */
        ACQUIRE_TIMEOUT,
        /** OpenTelemetry's hook is on every operator. */
        TRACED
    }

    /** A service as Spring's users write it. */
    public interface Orders {
        @Transactional
        Mono<Void> place(Mono<?> work);

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        Mono<Void> audit(Mono<?> work);

        @Transactional(propagation = Propagation.NESTED)
        Mono<Void> reserve(Mono<?> work);

        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        Mono<Void> lookUp(Mono<?> work);
    }

    static final List<Shape> ALL = List.of(
            new Shape("Mono.usingWhen", 8, StormShapes::managed),
            new Shape("Flux.usingWhen", 8, s -> s.stream()),
            new Shape("usingWhen, take(1)", 6, s -> s.stream().take(1)),
            new Shape("usingWhen, next()", 6, s -> s.stream().next()),
            new Shape(
                    "usingWhen, timeout",
                    6,
                    s -> s.managed().timeout(s.driver.later(), Mono.empty()),
                    Trait.SUCCEEDS_UNWRITTEN),
            new Shape("usingWhen, publishOn", 4, s -> s.stream().publishOn(s.scheduler, 1)),
            new Shape("usingWhen, subscribeOn", 4, s -> s.managed().subscribeOn(s.scheduler)),
            new Shape("usingWhen, cancelOn", 4, s -> s.managed().cancelOn(s.scheduler)),
            new Shape(
                    "usingWhen, error and retry",
                    4,
                    s -> s.using(s.create(), StormShapes::failing).retry(1)),
            new Shape("usingWhen with a SQL BEGIN", 2, s -> s.using(s.create(), StormShapes::bySql)),
            new Shape(
                    "next(), and no close()",
                    2,
                    s -> s.create().flux().hide().next().flatMap(StormShapes::query)),
            new Shape(
                    "usingWhen of a mapped create()", 6, s -> s.using(s.create().map(c -> c), StormShapes::query)),
            new Shape(
                    "usingWhen of create().timeout()",
                    4,
                    s -> s.using(s.create().timeout(s.slowly()), StormShapes::query)),
            new Shape("usingWhen with a transaction", 4, StormShapes::transaction),
            new Shape("a slow cleanup that writes", 4, StormShapes::slowCleanup),
            new Shape("a borrow in an outer cleanup", 4, StormShapes::outerCleanup),
            new Shape("nested borrows", 3, s -> s.using(s.create(), c -> s.managed())),
            new Shape("two borrows, zipped", 3, s -> Mono.zip(s.managed(), s.managed())),
            new Shape("two borrows, first wins", 3, s -> Mono.firstWithSignal(s.managed(), s.managed())),
            new Shape("by hand, behind cache()", 3, s -> s.byHand().cache()),
            new Shape("by hand, behind a future", 3, StormShapes::future),
            new Shape(
                    "by hand, doFinally",
                    4,
                    s -> s.create().flatMap(c -> query(c).doFinally(end -> close(c).subscribe()))),
            new Shape("by hand, no cleanup on a cancel", 4, StormShapes::byHand, Trait.UNSOUND),
            new Shape("by hand, leaks on a rare error", 1, StormShapes::rareLeak, Trait.UNSOUND),
            new Shape(
                    "by hand, Flux.flatMap",
                    1,
                    s -> Flux.from(s.factory.create()).flatMap(c -> query(c).then(close(c)))),
            new Shape("DatabaseClient", 2, StormShapes::update),
            new Shape("TransactionalOperator, Mono", 1, s -> s.operator.transactional(s.update())),
            new Shape(
                    "TransactionalOperator, Flux",
                    1,
                    s -> s.operator.transactional(s.update().flux()).take(1),
                    Trait.SUCCEEDS_UNWRITTEN),
            new Shape("@Transactional", 1, StormShapes::order),
            new Shape("@Transactional, maxAcquireTime", 1, StormShapes::order, Trait.ACQUIRE_TIMEOUT),
            new Shape("@Transactional, traced", 1, StormShapes::order, Trait.TRACED),
            new Shape(
                    "NOT_SUPPORTED",
                    1,
                    s -> s.orders.place(s.orders.lookUp(s.update()).then(s.update()))),
            new Shape("REQUIRES_NEW", 1, StormShapes::auditedOrder),
            new Shape("REQUIRES_NEW, traced", 1, StormShapes::auditedOrder, Trait.TRACED),
            new Shape(
                    "REQUIRES_NEW, timeout",
                    1,
                    s -> s.orders.place(s.orders.audit(s.update()).timeout(s.slowly()))),
            new Shape("REQUIRES_NEW, timeout and fallback", 1, s -> s.orderDespiteTimeout(s.orders::audit)),
            new Shape("NESTED, timeout and fallback", 1, s -> s.orderDespiteTimeout(s.orders::reserve)));

    private static final RuntimeException FAILURE = new RuntimeException("The work failed", null, false, false) {};

    private final ConnectionFactory factory;
    private final Timing driver;
    private final Scheduler scheduler;
    private final DatabaseClient client;
    private final TransactionalOperator operator;
    private final Orders orders;

    StormShapes(ConnectionFactory factory, Timing driver) {
        this.factory = factory;
        this.driver = driver;
        scheduler = Schedulers.fromExecutor(driver, true);
        client = DatabaseClient.create(factory);
        R2dbcTransactionManager manager = new R2dbcTransactionManager(factory);
        operator = TransactionalOperator.create(manager);
        ProxyFactory proxy = new ProxyFactory(new Orders() {
            @Override
            public Mono<Void> place(Mono<?> work) {
                return work.then();
            }

            @Override
            public Mono<Void> audit(Mono<?> work) {
                return work.then();
            }

            @Override
            public Mono<Void> reserve(Mono<?> work) {
                return work.then();
            }

            @Override
            public Mono<Void> lookUp(Mono<?> work) {
                return work.then();
            }
        });
        proxy.addAdvice(
                new TransactionInterceptor((TransactionManager) manager, new AnnotationTransactionAttributeSource()));
        orders = (Orders) proxy.getProxy();
    }

    private Mono<Connection> create() {
        return Mono.from(factory.create());
    }

    private Mono<Long> using(Mono<Connection> create, Function<Connection, Mono<Long>> work) {
        return Mono.usingWhen(create, work, Connection::close);
    }

    private Mono<Long> managed() {
        return using(create(), StormShapes::query);
    }

    private Flux<Long> stream() {
        return Flux.usingWhen(create(), StormShapes::rows, Connection::close);
    }

    private Mono<Long> transaction() {
        return Mono.usingWhen(
                create(),
                c -> Mono.from(c.beginTransaction()).then(query(c)),
                c -> Mono.from(c.commitTransaction()).then(close(c)),
                (c, error) -> Mono.from(c.rollbackTransaction()).then(close(c)),
                c -> Mono.from(c.rollbackTransaction()).then(close(c)));
    }

    private Mono<Long> slowCleanup() {
        return Mono.usingWhen(
                create(), StormShapes::query, c -> slowly().then(query(c)).then(close(c)));
    }

    private Mono<Boolean> outerCleanup() {
        return Mono.usingWhen(Mono.just("lock"), lock -> driver.later(), lock -> byHand());
    }

    private Mono<Void> byHand() {
        return create().flatMap(c -> query(c).then(driver.later()).then(close(c)));
    }

    private Mono<Void> future() {
        return Mono.deferContextual(
                context -> Mono.fromFuture(byHand().contextWrite(context).toFuture(), true));
    }

    /** A true leak, which shows that the finder is awake. */
    private Mono<Void> rareLeak() {
        boolean fails = ThreadLocalRandom.current().nextInt(100) == 0;
        return create().flatMap(c -> (fails ? failing(c) : query(c)).then(close(c)));
    }

    private Mono<Void> order() {
        return orders.place(update());
    }

    private Mono<Void> auditedOrder() {
        return orders.place(orders.audit(update()));
    }

    private Mono<Void> orderDespiteTimeout(Function<Mono<?>, Mono<Void>> inner) {
        return orders.place(
                inner.apply(update()).timeout(slowly(), Mono.empty()).then(update()));
    }

    private Mono<Long> update() {
        return Mono.deferContextual(context -> client.sql(INSERT)
                .bind(0, context.getOrDefault(REQUEST, -1))
                .fetch()
                .rowsUpdated());
    }

    private Mono<Boolean> slowly() {
        return driver.later().then(driver.later());
    }

    private static Flux<Long> rows(Connection connection) {
        return Flux.deferContextual(context -> connection
                        .createStatement(INSERT)
                        .bind(0, context.getOrDefault(REQUEST, -1))
                        .execute())
                .concatMap(Result::getRowsUpdated);
    }

    private static Mono<Long> query(Connection connection) {
        return rows(connection).count();
    }

    private static Mono<Long> bySql(Connection connection) {
        return run(connection, "BEGIN").then(query(connection)).delayUntil(count -> run(connection, "COMMIT"));
    }

    private static Flux<Long> run(Connection connection, String sql) {
        return Flux.defer(() -> connection.createStatement(sql).execute()).concatMap(Result::getRowsUpdated);
    }

    private static Mono<Long> failing(Connection connection) {
        return query(connection).then(Mono.error(FAILURE));
    }

    private static Mono<Void> close(Connection connection) {
        return Mono.defer(() -> Mono.from(connection.close()));
    }
}
