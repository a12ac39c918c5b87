package com.example.shop;

import static com.example.shop.RunningShop.eventually;
import static com.example.shop.RunningShop.line;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.Report;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LockWaitTest {

    @RegisterExtension
    final RunningShop shop = new RunningShop();

    @ParameterizedTest
    @EnumSource
    void aTransactionThatWaitsForItsOwnLock(Server server) throws Exception {
        shop.on(server).start();
        shop.send(1, "/locks/self");

        assertThat(shop.heldBy(Diagnosis.LOCK_WAIT))
                .containsPattern("blocker +Locks.self.*FOR UPDATE")
                .contains("Lock wait: statements", line(Locks.class, "self", "books.save"), "confirm", "0 waiting");
        shop.witness(1, State.LOCKED);
        shop.witness(1, State.IDLE_IN_TRANSACTION);
    }

    @Test
    void manyOfThose() throws Exception {
        shop.start();
        shop.send(1, "/locks/self");
        shop.witness(1, State.LOCKED);
        shop.send(12, "/locks/self");

        assertThat(shop.starvedBy(Diagnosis.LOCK_WAIT)).containsPattern("blocker +Locks.self");
        shop.witness(9, State.LOCKED);
    }

    @ParameterizedTest
    @CsvSource({"update-and-wait, updateAndWait, update", "advisory, advisory, advisory"})
    void behindAnIdleTransaction(String path, String method, String victims) throws Exception {
        shop.start();
        shop.send(1, "/locks/" + path);
        shop.witness(1, State.IDLE_IN_TRANSACTION);
        shop.send(12, "/locks/" + victims);

        assertThat(shop.starvedBy(Diagnosis.LOCK_WAIT))
                .containsPattern("blocker +Locks." + method + ".*idle in transaction");
        shop.witness(9, State.LOCKED);
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, UPDATE book SET stock = 0 WHERE id = 1, /locks/update",
        "MARIADB, UPDATE book SET stock = 0 WHERE id = 1, /locks/update",
        "POSTGRESQL, UPDATE book SET stock = 0 WHERE id = 1, /orders/1",
        "POSTGRESQL, LOCK TABLE book, /books/1"
    })
    void behindAnotherProgramUntilThatCommits(Server server, String lock, String path) throws Exception {
        shop.on(server).start();
        var outside = shop.fromOutside(lock);
        shop.send(13, path);

        assertThat(shop.starvedBy(Diagnosis.LOCK_WAIT))
                .containsPattern("blocker +session \\d+, user shop, "
                        + (server == Server.POSTGRESQL ? "application nightly-import, " : "")
                        + "its transaction is .* old");
        shop.witness(10, State.LOCKED);

        outside.commit();
        eventually(() -> assertThat(shop.watched().reports()).isEmpty());
        // As for any cause, the first report may come before the fault has taken shape.
        assertThat(shop.heard.stream().map(Report::diagnosis).dropWhile(cause -> cause == Diagnosis.UNKNOWN))
                .containsOnly(Diagnosis.LOCK_WAIT);
        shop.isHealthyUnder(5, path);
    }
}
