package io.poolwatch.promises;

import static io.poolwatch.promises.Service.call;
import static io.poolwatch.promises.Service.run;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Result;
import java.time.Duration;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.springframework.transaction.annotation.Propagation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Makes one request's pipeline from a seed: transactions of each kind, inside and beside each other, with operators,
 * timeouts and failures around them.
 *
 * <p>A <em>part</em> is a number under which some rows are written. Those of one transaction are written twice, so a
 * part with one row, or with rows from two transactions, is split.
 */
final class Generator {

    /** The error with which a pipeline fails on purpose. */
    static final RuntimeException PLANNED = new RuntimeException("planned", null, false, false) {};

    /** A request holds at most so many connections at once. */
    static final int MAX_CONNECTIONS = 4;

    /** The parts whose commit was acknowledged to the code. */
    final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();

    /** The parts whose two rows must share a transaction. */
    final Set<Integer> atomic = ConcurrentHashMap.newKeySet();

    final StringBuilder description = new StringBuilder();

    /** Spring goes on after a timeout inside its transaction, and is then confused about which connection is whose. */
    boolean confusesSpring;

    /** The code writes on after such a timeout, and Spring may send that write to the transaction that was cancelled. */
    boolean writesAfterATimeout;

    private final Service service;
    private final int request;
    private final SplittableRandom random;
    private int parts;

    Generator(Service service, int request, long seed) {
        this.service = service;
        this.request = request;
        random = new SplittableRandom(seed);
    }

    /** With {@code flat}, it never holds two connections, so that a small pool cannot deadlock. */
    Mono<Void> pipeline(boolean flat) {
        Mono<Void> first = around(unit(flat ? 0 : 1));
        return switch (choose("alone", "then", "when", "first")) {
            case "then" -> first.then(around(unit(0)));
            case "when" -> Mono.when(first, around(unit(0)));
            case "first" -> Mono.firstWithSignal(first, around(unit(0)));
            default -> first;
        };
    }

    /** When the caller hangs up, or null if it waits. */
    Duration patience() {
        return random.nextBoolean() ? instant() : null;
    }

    private Mono<Void> unit(int depth) {
        int part = ++parts;
        Mono<Void> unit =
                switch (choose("spring", "spring", "client", "usingWhen", "sql", "flatMap", "next", "stream")) {
                    case "spring" -> spring(part, depth);
                    case "client" -> service.insert(request, part);
                    case "usingWhen" ->
                        Mono.usingWhen(
                                service.create(),
                                byCalls(part, c -> Mono.empty()),
                                c -> call(c::commitTransaction).then(call(c::close)),
                                (c, error) -> call(c::rollbackTransaction).then(call(c::close)),
                                c -> call(c::rollbackTransaction).then(call(c::close)));
                    case "sql" -> service.using(inTransaction(part, c -> run(c, "BEGIN"), c -> run(c, "COMMIT")));
                    case "flatMap" -> byHand(byCalls(part, c -> call(c::commitTransaction)));
                    case "next" ->
                        service.create().flux().hide().next().flatMap(byCalls(part, c -> call(c::commitTransaction)));
                    default -> stream(part);
                };
        return unit.doOnSuccess(done -> acknowledged.add(part));
    }

    /** It closes after success and failure, and leaves a cancel to the pool. */
    private Mono<Void> byHand(Function<Connection, Mono<Void>> work) {
        return service.create()
                .flatMap(c -> work.apply(c)
                        .onErrorResume(error -> call(c::close).then(Mono.error(error)))
                        .then(call(c::close)));
    }

    private Mono<Void> spring(int part, int depth) {
        atomic.add(part);
        Mono<Void> middle = depth > 0 ? inner() : pause();
        return service.transaction()
                .transactional(service.insert(request, part).then(middle).then(service.insert(request, part)));
    }

    /** Only what commits by itself is acknowledged when it ends. The rest stands or falls with the outer transaction. */
    private Mono<Void> inner() {
        Propagation propagation = Propagation.valueOf(
                choose("REQUIRES_NEW", "REQUIRES_NEW", "REQUIRED", "NESTED", "NOT_SUPPORTED", "SUPPORTS"));
        int part = ++parts;
        Mono<Void> inner = service.transaction(propagation)
                .transactional(service.insert(request, part).then(pause()).then(service.insert(request, part)));
        if (propagation == Propagation.REQUIRES_NEW) {
            atomic.add(part);
            inner = inner.doOnSuccess(done -> acknowledged.add(part));
        }
        String timeout = choose("no timeout", "no timeout", "timeout", "caught timeout");
        confusesSpring |= !timeout.equals("no timeout");
        writesAfterATimeout |= timeout.equals("caught timeout");
        return switch (timeout) {
            case "timeout" -> inner.timeout(instant());
            case "caught timeout" -> inner.timeout(instant(), Mono.empty());
            default -> inner;
        };
    }

    /** A transaction that ends in many rows, which its reader takes slowly. */
    private Mono<Void> stream(int part) {
        atomic.add(part);
        Flux<?> rows =
                service.client.sql("SELECT generate_series(1, 300)").fetch().all();
        return service.transaction()
                .transactional(service.insert(request, part)
                        .then(service.insert(request, part))
                        .thenMany(rows))
                .publishOn(Schedulers.parallel(), 8)
                .then();
    }

    private Function<Connection, Mono<Void>> byCalls(int part, Function<Connection, Mono<Void>> end) {
        return inTransaction(part, c -> call(c::beginTransaction), end);
    }

    private Function<Connection, Mono<Void>> inTransaction(
            int part, Function<Connection, Mono<Void>> begin, Function<Connection, Mono<Void>> end) {
        atomic.add(part);
        Mono<Void> middle = pause();
        boolean bound = choose("bound", "literal").equals("bound");
        return c -> begin.apply(c)
                .then(write(c, part, bound))
                .then(middle)
                .then(write(c, part, bound))
                .then(end.apply(c));
    }

    private Mono<Void> write(Connection connection, int part, boolean bound) {
        String insert = "INSERT INTO written (request, part) VALUES (" + request + ", ";
        return bound
                ? Flux.defer(() -> connection
                                .createStatement(insert + "$1)")
                                .bind(0, part)
                                .execute())
                        .flatMap(Result::getRowsUpdated)
                        .then()
                : run(connection, insert + part + ")");
    }

    private Mono<Void> pause() {
        return switch (choose("at once", "at once", "at once", "another thread", "delay", "failure")) {
            case "another thread" -> Mono.<Void>empty().publishOn(Schedulers.parallel());
            case "delay" -> Mono.delay(instant().dividedBy(4)).then();
            case "failure" -> Mono.error(PLANNED);
            default -> Mono.empty();
        };
    }

    private Mono<Void> around(Mono<Void> unit) {
        return switch (choose(
                "plain", "plain", "timeout", "caught timeout", "subscribeOn", "cancelOn", "cache", "future", "flux")) {
            case "timeout" -> unit.timeout(instant());
            case "caught timeout" -> unit.timeout(instant(), Mono.empty());
            case "subscribeOn" -> unit.subscribeOn(Schedulers.parallel());
            case "cancelOn" -> unit.cancelOn(Schedulers.parallel());
            case "cache" -> unit.cache();
            case "future" ->
                Mono.deferContextual(
                        context -> Mono.fromFuture(unit.contextWrite(context).toFuture()));
            case "flux" ->
                Flux.just(1).flatMap(one -> unit.thenReturn(one)).take(1).then();
            default -> unit;
        };
    }

    /** From 50 microseconds to 26 milliseconds, evenly on a log scale, so that it suits fast and slow machines. */
    private Duration instant() {
        return Duration.ofNanos((long) (50_000 * Math.pow(2, random.nextDouble(9))));
    }

    private String choose(String... choices) {
        String chosen = choices[random.nextInt(choices.length)];
        description.append(description.isEmpty() ? "" : ", ").append(chosen);
        return chosen;
    }
}
