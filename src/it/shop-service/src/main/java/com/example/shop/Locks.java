package com.example.shop;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Statements that wait for a lock. */
@RestController
@RequestMapping("/locks")
class Locks {

    /** It stands for a timer. A real one could fire on a busy machine before the inner INSERT has met the lock. */
    private final Sinks.Many<Boolean> deadlines = Sinks.many().multicast().directBestEffort();

    private final AtomicLong keys = new AtomicLong(5000);
    private final Books books;
    private final Orders orders;
    private final DatabaseClient sql;

    Locks(Books books, Orders orders, DatabaseClient sql) {
        this.books = books;
        this.orders = orders;
        this.sql = sql;
    }

    @GetMapping("/self")
    @Transactional
    Mono<Book> self() {
        return books.lock(1)
                .publishOn(Schedulers.boundedElastic())
                .map(book -> books.save(book.sold()).block());
    }

    @GetMapping("/update-and-wait")
    @Transactional
    Mono<Long> updateAndWait() {
        return update().then(Mono.delay(Duration.ofSeconds(60)));
    }

    @GetMapping("/update")
    Mono<Void> update() {
        return sql.sql("UPDATE book SET stock = stock - 1 WHERE id = :id")
                .bind("id", 1)
                .then();
    }

    @GetMapping("/advisory")
    @Transactional
    Mono<Long> advisory() {
        return sql.sql("SELECT pg_advisory_xact_lock(:key)")
                .bind("key", 7)
                .then()
                .then(Mono.delay(Duration.ofSeconds(60)));
    }

    void timeOut() {
        deadlines.tryEmitNext(true);
    }

    /** The inner transaction waits to learn whether the outer one keeps the key. */
    @GetMapping("/same-key")
    @Transactional
    Mono<Void> sameKey() {
        // Spring commits on a checked exception, such as this timeout, so each request needs a key of its own.
        long key = keys.incrementAndGet();
        return orders.add(key).then(orders.addApart(key).timeout(deadlines.asFlux()));
    }
}
