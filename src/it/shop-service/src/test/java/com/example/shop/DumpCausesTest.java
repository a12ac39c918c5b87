package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The faulty cases in a service without the library. The database says first that the fault has taken shape. */
class DumpCausesTest {

    /** How long a hang must have lasted for a dump to tell it from a busy moment, with room for a slow machine. */
    private static final Duration HUNG = Duration.ofSeconds(3);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POSTGRESQL | /idle/close-not-subscribed | 13 | 10 | IDLE                | leak             |
            POSTGRESQL | /nested/flat-map           | 30 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /idle/remote-call          | 13 | 10 | IDLE_IN_TRANSACTION | held_idle        | Idle.remoteCall
            POSTGRESQL | /unread/concat-map         | 13 | 10 | IDLE_IN_TRANSACTION | unread_rows      | Unread.concatMap
            POSTGRESQL | /export/lines              | 13 | 10 | SENDING             | slow_reader      | Exports.lines
            POSTGRESQL | /blocking/sleep            | 30 |  0 | WORKING             | blocked_thread   | Blocking.java:
            POSTGRESQL | /slow/repository           | 13 | 10 | WORKING             | slow_queries     | Slow.repository
            """)
    void eachKindOfFault(Server server, String path, int requests, int sessions, State state, String cause, String code)
            throws Exception {
        try (ShopProcess shop = start(server)) {
            shop.hang(requests, path + "?token=hunter2");
            shop.witness(sessions, state);

            DocumentContext dump = diagnose(shop, path);

            assertThat(dump.read("$.pools[*].cause", List.class))
                    .as(dump.jsonString())
                    .containsExactly(cause);
            assertThat(dump.read("$.pools[0].name", String.class)).isEqualTo("connectionFactory");
            assertThat(dump.read("$.pools[0]['diagnosis', 'origin', 'leads']").toString())
                    .contains(code == null ? "" : code);
            if (cause.equals("leak")) {
                assertThat(dump.read("$.pools[0].holders[?(@.state == 'leaked')].session", List.class))
                        .doesNotContainNull()
                        .hasSize(sessions);
            }
            shop.witness(sessions, state);
        }
    }

    @ParameterizedTest
    @Tag("every-dump")
    @CsvSource(delimiter = '|', textBlock = """
            POSTGRESQL | /nested/sequential        | 30 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /nested/zip               | 30 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /nested/fetch-size        | 30 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /nested/block             | 13 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /nested/parallel          | 30 |  0 | WORKING             | nested_borrowing | Nested
            POSTGRESQL | /nested/iterable          | 13 |  0 | WORKING             | nested_borrowing |
            POSTGRESQL | /nested/jooq              | 30 | 10 | IDLE_IN_TRANSACTION | nested_borrowing | Nested
            POSTGRESQL | /nested/requires-new      | 13 | 10 | IDLE_IN_TRANSACTION | nested_borrowing | Nested.requiresNew
            POSTGRESQL | /nested/future            | 13 | 10 | IDLE_IN_TRANSACTION | nested_borrowing | Nested.future
            POSTGRESQL | /unread/save-all          |  1 |  1 | IDLE_IN_TRANSACTION | unread_rows      | Unread.saveAll
            POSTGRESQL | /unread/zip               | 13 | 10 | IDLE_IN_TRANSACTION | unread_rows      | Unread.zip
            POSTGRESQL | /export/paced             | 13 |  0 | WORKING             | slow_reader      | Exports.paced
            POSTGRESQL | /export/segments          | 13 |  0 | WORKING             | slow_reader      | Exports.segments
            POSTGRESQL | /blocking/join            | 30 |  0 | WORKING             | blocked_thread   | Blocking.java:
            POSTGRESQL | /blocking/jdbc            | 30 |  0 | WORKING             | blocked_thread   | Blocking.java:
            POSTGRESQL | /slow/transaction         | 13 | 10 | WORKING             | slow_queries     | Slow.transaction
            POSTGRESQL | /slow/cancelled-then-query| 13 | 10 | WORKING             | slow_queries     | Slow.cancelledThenQuery
            POSTGRESQL | /slow/jooq                | 13 | 10 | WORKING             | slow_queries     | Slow.jooq
            MARIADB    | /idle/close-not-subscribed| 13 | 10 | IDLE                | leak             |
            MARIADB    | /nested/flat-map          | 30 |  0 | WORKING             | nested_borrowing | Nested
            MARIADB    | /unread/concat-map        | 13 | 10 | IDLE_IN_TRANSACTION | unread_rows      | Unread.concatMap
            MARIADB    | /idle/remote-call         | 13 | 10 | IDLE_IN_TRANSACTION | held_idle        | Idle.remoteCall
            MARIADB    | /slow/client              | 13 | 10 | WORKING             | slow_queries     | Slow.client
            """)
    void itsOtherShapes(Server server, String path, int requests, int sessions, State state, String cause, String code)
            throws Exception {
        eachKindOfFault(server, path, requests, sessions, state, cause, code);
    }

    @Test
    void aLockNeedsTheDatabase() throws Exception {
        try (ShopProcess shop = start(Server.POSTGRESQL)) {
            shop.hang(1, "/locks/update-and-wait");
            shop.witness(1, State.IDLE_IN_TRANSACTION);
            shop.hang(12, "/locks/update");
            shop.witness(9, State.LOCKED);

            assertThat(diagnose(shop, "lock").read("$.notes").toString()).contains("--db URL");
            assertThat(Diagnosed.of("lock-asked", shop.pid(), "--db", "r2dbc:" + shop.address())
                            .read("$.pools[0].cause", String.class))
                    .isEqualTo("lock_wait");
        }
    }

    @Test
    @Tag("every-dump")
    void anAcquireTimeoutLeavesNobodyWaiting() throws Exception {
        try (ShopProcess shop = start(Server.POSTGRESQL, "--spring.r2dbc.pool.max-acquire-time=2s")) {
            shop.hang(10, "/idle/remote-call");
            shop.witness(10, State.IDLE_IN_TRANSACTION);
            assertThat(shop.send("GET", "/books/1").join().statusCode()).isEqualTo(500);

            assertThat(diagnose(shop, "timeout").read("$.pools[*].cause", List.class))
                    .containsExactly("held_idle");
        }
    }

    @Test
    void aPoolInsideAPool() throws Exception {
        try (ShopProcess shop =
                start(Server.POSTGRESQL, "--shop.own-pool.url=r2dbc:pool:@URL", "--shop.own-pool.size=20")) {
            shop.hang(60, "/slow/client");
            shop.witness(10, State.WORKING);

            assertThat(diagnose(shop, "inside").read("$.pools[*].cause", List.class))
                    .containsExactly("pool_inside_a_pool");
        }
    }

    @Test
    void tooMuchDemand() throws Exception {
        try (ShopProcess shop =
                start(Server.POSTGRESQL, "--spring.r2dbc.pool.initial-size=3", "--spring.r2dbc.pool.max-size=3")) {
            // The queue lasts for 20 s, and one hold that a busy machine stalls is not half of the pool.
            shop.hang(1200, "/slow/client?seconds=0.05");

            DocumentContext dump = diagnose(shop, "demand");

            assertThat(dump.read("$.pools[*].cause", List.class))
                    .as(dump.jsonString())
                    .containsExactly("too_much_demand");
        }
    }

    @Test
    void aPoolForEachCall() throws Exception {
        try (ShopProcess shop = start(Server.POSTGRESQL)) {
            for (int i = 0; i < 6; i++) {
                shop.send("GET", "/tenants/count").join();
            }
            shop.witness(22, State.IDLE);

            DocumentContext dump = Diagnosed.of("pools", shop.pid());

            assertThat(dump.read("$.pools[0].cause", String.class))
                    .as("the service's own pool")
                    .isNull();
            assertThat(dump.read("$.pools[1].cause", String.class)).isEqualTo("too_many_pools");
            assertThat(dump.read("$.pools[1].diagnosis", String.class)).contains("6 pools", "12 connections");
            assertThat(dump.read("$.pools[1].origin", String.class)).contains("Tenants");
        }
    }

    @Test
    @Tag("old-releases")
    void aStuckDriver() throws Exception {
        try (ShopProcess shop =
                start(Server.POSTGRESQL, "--spring.r2dbc.pool.initial-size=1", "--spring.r2dbc.pool.max-size=1")) {
            shop.send("GET", "/slow/cancelled-rows").join();
            shop.hang(5, "/books/1");
            shop.witness(0, State.WORKING);

            assertThat(diagnose(shop, "stuck").read("$.pools[*].cause", List.class))
                    .containsExactly("stuck_driver");
        }
    }

    /** A JVM's first request loads classes for seconds. */
    private static ShopProcess start(Server server, String... arguments) throws Exception {
        ShopProcess shop = new ShopProcess(server, false, arguments);
        shop.send("GET", "/books/1").join();
        return shop;
    }

    /** Nothing in the service tells how long it has hung, so the time has to pass. */
    private static DocumentContext diagnose(ShopProcess shop, String name) throws Exception {
        Awaitility.await().pollDelay(HUNG).until(() -> true);
        return Diagnosed.of(shop.server + name, shop.pid());
    }
}
