package com.example.shop;

import static com.example.shop.RunningShop.eventually;
import static com.example.shop.RunningShop.line;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.Report;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hung pools that people have reported, each rebuilt from its description. */
class PublicReportsTest {

    @RegisterExtension
    final RunningShop shop = new RunningShop();

    /** https://github.com/r2dbc/r2dbc-pool/issues/213 */
    @Test
    void requiresNewUnderLoad() throws Exception {
        shop.start();
        shop.send(30, "/nested/requires-new");

        assertThat(shop.starvedBy(Diagnosis.NESTED_BORROWING)).contains("Nested.requiresNew", "REQUIRES_NEW");
        shop.witness(10, State.IDLE_IN_TRANSACTION);
    }

    /** https://github.com/r2dbc/r2dbc-pool/issues/208 */
    @Test
    void aFutureInsideATransaction() throws Exception {
        shop.start();
        shop.send(30, "/nested/future");

        assertThat(shop.starvedBy(Diagnosis.NESTED_BORROWING))
                .contains(line(Nested.class, "future", "2L"), "toFuture()");
        shop.witness(10, State.IDLE_IN_TRANSACTION);
    }

    /** https://github.com/spring-projects/spring-framework/issues/29355 */
    @ParameterizedTest
    @CsvSource({"remote-call, remoteCall", "remote-call-first, remoteCallFirst"})
    void aRemoteCallInsideATransaction(String path, String method) throws Exception {
        shop.start("spring.r2dbc.pool.max-acquire-time=500ms");
        shop.keepSending("/idle/" + path);

        assertThat(shop.starvedBy(Diagnosis.HELD_IDLE)).contains("Idle." + method, "out of the transaction");
        shop.witness(10, State.IDLE_IN_TRANSACTION);
    }

    /** https://github.com/spring-projects/spring-data-r2dbc/issues/795 */
    @Test
    void zipWithInsideATransaction() throws Exception {
        shop.start();
        shop.send(1, "/unread/zip");

        assertThat(shop.heldBy(Diagnosis.UNREAD_ROWS)).contains("Unread.zip");
        shop.witness(1, State.IDLE_IN_TRANSACTION);
    }

    /** https://github.com/pgjdbc/r2dbc-postgresql/issues/652 */
    @Test
    void aQueryWhileACursorIsOpen() throws Exception {
        shop.start();
        shop.send(1, "/unread/fetch-size");

        assertThat(shop.heldBy(Diagnosis.UNREAD_ROWS)).contains("Unread.fetchSize");
        shop.witness(0, State.WORKING);
    }

    /** https://github.com/r2dbc/r2dbc-pool/issues/227 */
    @Test
    void theNetworkDropsEveryPacket() throws Exception {
        Relay relay = shop.on(Server.POSTGRESQL).relay();
        shop.start();
        shop.witness(10, State.IDLE);
        relay.mute();
        shop.send(13, "/books/1");

        assertThat(shop.starvedBy(Diagnosis.DEAD_CONNECTIONS)).contains("likely", "unreachable");
        shop.witness(10, State.IDLE);
    }

    /** https://github.com/r2dbc/r2dbc-pool/issues/107 */
    @Test
    void theDatabaseGoesDownAndComesBack() throws Exception {
        Relay relay = shop.on(Server.POSTGRESQL).relay();
        shop.start();
        relay.setDown(true);
        shop.keepSending("/books/1");

        shop.starvedBy(Diagnosis.CANNOT_CONNECT);
        shop.witness(0, State.IDLE);
        relay.setDown(false);
        eventually(() -> assertThat(shop.watched().reports()).isEmpty());
    }

    /** https://github.com/pgjdbc/r2dbc-postgresql/issues/314 */
    @Test
    void closeIsNeverSubscribed() throws Exception {
        shop.start();
        shop.send(13, "/idle/close-not-subscribed");

        assertThat(shop.starvedBy(Diagnosis.LEAK))
                .contains(line(Idle.class, "closeNotSubscribed", "create()"), "until it is subscribed");
        shop.witness(10, State.IDLE);
    }

    /** https://github.com/spring-projects/spring-framework/issues/32115 */
    @Test
    void anInnerTransactionTimesOutOnTheOuterOnesKey() throws Exception {
        shop.onOneLoop().start("poolwatch.protect=false");

        eventually(() -> {
            // Spring loses nothing if the database's two answers come in the rarer order, and then it is tried again.
            if (shop.lent() == 0) {
                shop.send(1, "/locks/same-key");
                shop.witness(1, State.LOCKED);
                shop.onTheLoop(Locks.class, Locks::timeOut);
            }
            assertThat(shop.heard)
                    .extracting(Report::message)
                    .singleElement()
                    .asString()
                    .startsWith("Connection leak")
                    .contains("Orders.addApart");
        });
        assertThat(shop.lent()).isOne();
    }

    /** https://github.com/jOOQ/jOOQ/issues/20206 */
    @Test
    @Tag("old-releases")
    void jooqSwallowsAnErrorInATransaction() throws Exception {
        shop.start();
        shop.send(13, "/idle/jooq-error");

        assertThat(shop.starvedBy(Diagnosis.HELD_IDLE)).contains("Idle.jooqError", "3.19.39");
        assertThat(shop.lent()).isEqualTo(10);
        shop.witness(0, State.WORKING);
    }
}
