package com.example.shop;

import java.time.Duration;
import org.jooq.DSLContext;
import org.springframework.data.r2dbc.core.R2dbcEntityTemplate;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A request holds one connection and waits for another. */
@RestController
@RequestMapping("/nested")
class Nested {

    /** A call to another service, which gives all requests the time to get their first connection. */
    private static final Mono<Long> PAUSE = Mono.delay(Duration.ofMillis(500));

    private final Books books;
    private final Orders orders;
    private final DatabaseClient sql;
    private final R2dbcEntityTemplate template;
    private final DSLContext jooq;

    Nested(Books books, Orders orders, DatabaseClient sql, R2dbcEntityTemplate template, DSLContext jooq) {
        this.books = books;
        this.orders = orders;
        this.sql = sql;
        this.template = template;
        this.jooq = jooq;
    }

    @GetMapping("/flat-map")
    Flux<Book> flatMap() {
        Flux<Book> all = books.findAll();
        return all.flatMap(book -> books.findById(book.id()));
    }

    @GetMapping("/sequential")
    Flux<Book> sequential() {
        Flux<Book> all = template.select(Book.class).all();
        return all.flatMapSequential(book -> books.findById(book.id()));
    }

    @GetMapping("/zip")
    Flux<Book> zip() {
        Flux<Book> all = books.findAll();
        return all.concatMap(book -> Mono.zip(books.findById(book.id()), books.count(), (found, count) -> found));
    }

    @GetMapping("/fetch-size")
    Flux<Book> fetchSize() {
        Flux<Long> all = sql.sql("SELECT id FROM book")
                .filter(statement -> statement.fetchSize(50))
                .mapValue(Long.class)
                .all();
        return all.concatMap(id -> books.findById(id));
    }

    @GetMapping("/block")
    Flux<Book> block() {
        Flux<Book> all = books.findAll();
        return all.publishOn(Schedulers.boundedElastic())
                .map(book -> books.findById(book.id()).block());
    }

    @GetMapping("/parallel")
    Flux<Book> parallel() {
        Flux<Book> all = books.findAll();
        return all.parallel(2)
                .runOn(Schedulers.parallel())
                .flatMap(book -> books.findById(book.id()), false, 4)
                .sequential();
    }

    @GetMapping("/iterable")
    Mono<Void> iterable() {
        Runnable loop = () -> books.findAll()
                .toIterable()
                .forEach(book -> books.findById(book.id()).block());
        return Mono.fromRunnable(loop).subscribeOn(Schedulers.boundedElastic()).then();
    }

    /** It queries with the outer context, and not with the transaction's own. */
    @GetMapping("/jooq")
    Flux<String> jooq() {
        return Flux.from(jooq.transactionPublisher(
                        transaction -> PAUSE.then(Mono.from(jooq.selectCount().from("book")))))
                .map(Object::toString);
    }

    @GetMapping("/requires-new")
    @Transactional
    Mono<Book> requiresNew() {
        return books.findById(1L).delayUntil(book -> PAUSE).flatMap(book -> orders.audit(book.id()));
    }

    /** A cache that speaks in futures loses the transaction's context. */
    @GetMapping("/future")
    @Transactional
    Mono<Book> future() {
        return books.findById(1L)
                .delayUntil(book -> PAUSE)
                .flatMap(book -> Mono.fromFuture(books.findById(2L).toFuture()));
    }
}
