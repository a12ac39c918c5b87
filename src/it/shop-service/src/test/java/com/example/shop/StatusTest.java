package com.example.shop;

import static com.example.shop.RunningShop.eventually;
import static com.example.shop.ShopProcess.top;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import java.io.IOException;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.json.JsonParserFactory;

/** The status as someone on call gets it: from the endpoint, and from {@code top} and the page by process id and URL. */
class StatusTest {

    private static final String ENDPOINT = "/actuator/poolwatch";

    private static final double ROUNDING = 0.005;

    /** It is both a path variable and a bound value. */
    private static final String SECRET = "918273645546";

    /** It starts six JVMs and a browser, so it gets more time than the others. */
    @Test
    @Timeout(240)
    void aDeadPoolShowsItsHoldersAndTheGuiltyMethodInEachWay() throws Exception {
        try (ShopProcess shop = new ShopProcess();
                var outside = DriverManager.getConnection(Server.POSTGRESQL.jdbcUrl(shop.database))) {
            serve(shop, 1, "/books/1");
            outside.createStatement().execute("INSERT INTO book VALUES (" + SECRET + ", 'Rare', 1)");
            outside.setAutoCommit(false);
            outside.createStatement().execute("SELECT * FROM book WHERE id = " + SECRET + " FOR UPDATE");
            for (int i = 0; i < 14; i++) {
                shop.send("GET", "/orders/" + SECRET);
            }
            eventually(() -> {
                assertThat(Server.POSTGRESQL.sessions(shop.database))
                        .hasSize(10)
                        .containsOnly(State.LOCKED);
                assertThat(pool(status(shop))).containsEntry("starved", true).containsEntry("waiting", 4);
            });

            String served = status(shop);
            String printed = top("--json", shop.pid());
            assertThat(printed).endsWith("exit 0");
            assertThat(pool(printed).keySet()).isEqualTo(pool(served).keySet());
            for (String json : List.of(served, printed)) {
                assertThat(json).doesNotContain(SECRET);
                assertThat(rows(pool(json), "holders")).hasSize(10).allSatisfy(holder -> {
                    assertThat(holder)
                            .containsEntry("state", "running SQL")
                            .containsEntry("scope", "GET /orders/{id}")
                            .containsEntry("sql", "SELECT * FROM book WHERE id = $1 FOR UPDATE");
                    assertThat(holder.get("origin")).asString().contains("Orders.place");
                });
            }
            for (String target : List.of(shop.pid(), shop.url(ENDPOINT))) {
                assertThat(top(target))
                        .contains("STARVED", "size 10   busy 10   leaked 0   waiting 4", "GET /orders/{id}")
                        .containsPattern("10 +\\S+ s +running SQL +Orders.place")
                        .doesNotContain(SECRET)
                        .endsWith("exit 0");
            }
            thePageShowsTheHolders(shop);
            for (String method : List.of("POST", "PUT", "DELETE")) {
                assertThat(shop.send(method, ENDPOINT).join().statusCode()).isEqualTo(405);
            }
        }
    }

    /**
     * The start's own borrows take a time that is not known, so the shares are those among the two methods. A hold is
     * no shorter than its 3 s of SQL or its 1 s of pause, and no longer than its client waited.
     */
    @Test
    void theSharesOfTimeAreThoseOfTheTraffic() throws Exception {
        try (ShopProcess shop = new ShopProcess()) {
            serve(shop, 30, "/orders/1");
            double reportSeconds = serve(shop, 10, "/timed/report");
            double quoteSeconds = serve(shop, 10, "/timed/quote");

            eventually(() -> {
                Map<String, Object> pool = pool(status(shop));
                Map<String, Object> report = origin(pool, "Timed.report");
                Map<String, Object> quote = origin(pool, "Timed.quote");
                assertThat(List.of(report.get("borrows"), quote.get("borrows"))).containsOnly(10);
                assertThat(number(report, "share") / (number(report, "share") + number(quote, "share")))
                        .isBetween(3 / (3 + quoteSeconds) - ROUNDING, reportSeconds / (reportSeconds + 1) + ROUNDING);
                assertThat(number(report, "sql_share")).isGreaterThan(3 / reportSeconds - ROUNDING);
                assertThat(number(quote, "sql_share")).isLessThan(1 - 1 / quoteSeconds + ROUNDING);
            });
        }
    }

    /** The first is Boot's default. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "--management.endpoints.web.exposure.include=health",
                "--management.endpoint.poolwatch.access=none"
            })
    void theEndpointIsServedOnlyIfAskedForAndAttachingNeedsNone(String setting) throws Exception {
        try (ShopProcess shop = new ShopProcess(setting)) {
            assertThat(shop.send("GET", "/actuator/health").join().statusCode()).isEqualTo(200);
            assertThat(shop.send("GET", ENDPOINT).join().statusCode()).isEqualTo(404);
            assertThat(top(shop.url(ENDPOINT), shop.pid()))
                    .contains("HTTP 404", "connectionFactory at pid " + shop.pid(), "1 of 2 targets")
                    .endsWith("exit 1");
        }
    }

    private static void thePageShowsTheHolders(ShopProcess shop) throws IOException {
        try (Dashboard dashboard = new Dashboard(shop.pid(), shop.url(ENDPOINT))) {
            Page page = dashboard.open();
            for (String target : List.of("pid " + shop.pid(), shop.url(ENDPOINT))) {
                Locator service = page.locator(".service", new Page.LocatorOptions().setHasText(target));
                eventually(() -> {
                    assertThat(texts(service, ".verdict")).singleElement(STRING).startsWith("Starved.");
                    assertThat(texts(service, ".leads")).singleElement(STRING).contains("Orders.place");
                    assertThat(texts(service, ".slots .busy")).hasSize(10);
                    assertThat(texts(service, ".waiters td.count")).containsExactly("4");
                    assertThat(texts(service, ".holders tbody tr"))
                            .hasSize(10)
                            .allSatisfy(holder -> assertThat(holder)
                                    .contains("running SQL", "Orders.place", "GET /orders/{id}")
                                    .contains("SELECT * FROM book WHERE id = $1 FOR UPDATE"));
                });
            }
            assertThat(page.content()).doesNotContain(SECRET);
            assertThat(page.request().get(dashboard.url("/watch")).text())
                    .contains("Orders.place")
                    .doesNotContain(SECRET);
            assertThat(dashboard.output()).doesNotContain(SECRET);
        }
    }

    private static List<String> texts(Locator within, String selector) {
        return within.locator(selector)
                .filter(new Locator.FilterOptions().setVisible(true))
                .allInnerTexts();
    }

    /** Gives the seconds until the last reply. */
    private static double serve(ShopProcess shop, int atOnce, String path) {
        long start = System.nanoTime();
        assertThat(Stream.generate(() -> shop.send("GET", path)).limit(atOnce).toList().stream()
                        .map(CompletableFuture::join))
                .allMatch(response -> response.statusCode() == 200);
        return (System.nanoTime() - start) / 1e9;
    }

    private static String status(ShopProcess shop) {
        return shop.send("GET", ENDPOINT).join().body();
    }

    private static Map<String, Object> pool(String json) {
        List<Map<String, Object>> pools =
                rows(JsonParserFactory.getJsonParser().parseMap(json.replaceFirst("exit 0$", "")), "pools");
        assertThat(pools).hasSize(1);
        return pools.get(0);
    }

    private static Map<String, Object> origin(Map<String, Object> pool, String method) {
        List<Map<String, Object>> found = rows(pool, "origins").stream()
                .filter(row -> row.get("origin").toString().contains(method))
                .toList();
        assertThat(found).as("%s in %s", method, pool.get("origins")).hasSize(1);
        return found.get(0);
    }

    @SuppressWarnings("unchecked")
    private static List<Map<String, Object>> rows(Map<String, Object> object, String field) {
        return (List<Map<String, Object>>) object.get(field);
    }

    private static double number(Map<String, Object> object, String field) {
        return ((Number) object.get(field)).doubleValue();
    }
}
