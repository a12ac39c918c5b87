package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.poolwatch.internal.engine.Watcher;
import io.poolwatch.internal.live.wrap.Wire;
import io.poolwatch.internal.status.StatusDocument;
import io.poolwatch.internal.status.Watchers;
import io.poolwatch.micrometer.PoolwatchMetrics;
import io.r2dbc.spi.Connection;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The status document, read as a tool would: through the MXBean, and with a real JSON parser. */
class StatusTest {

    private final String name = UUID.randomUUID().toString();
    private final Host host = new Host(2);
    private final WatchedConnectionFactory factory = host.watch(host.pool, Finder.QUIET.withName(name));

    /** The status lists only so many pools, and those that earlier tests left open count until they are collected. */
    @BeforeAll
    static void forgetEarlierPools() {
        System.gc();
    }

    @AfterEach
    void close() {
        host.close();
    }

    @Test
    void aStarvedPoolShowsItsCauseItsHoldersAndWhoWaits() throws Exception {
        String label = "GET /a\"\\\n\u001b[2J\u00e9";
        List<Disposable> callers = Stream.generate(() ->
                        Poolwatch.scope(label, report(Duration.ofMinutes(1))).subscribe())
                .limit(5)
                .toList();
        host.passSeconds(6);

        JsonNode pool = status();

        assertThat(Stream.of("size", "busy", "leaked", "waiting", "longest_wait_ms")
                        .map(field -> pool.get(field).asInt()))
                .containsExactly(2, 2, 0, 3, 6000);
        assertThat(pool.get("diagnosis").asString()).startsWith("Connections held idle:");
        assertThat(pool.get("holders")).hasSize(2).allSatisfy(holder -> {
            assertThat(holder.get("state").asString()).isEqualTo("idle");
            assertThat(holder.get("age_ms").asInt()).isEqualTo(6000);
            assertThat(holder.get("origin").asString()).startsWith("StatusTest.report (StatusTest.java:");
            assertThat(holder.get("scope").asString()).isEqualTo(label);
            assertThat(holder.get("sql").asString()).isEqualTo("SELECT ?");
            assertThat(holder.get("trace_id").isNull()).isTrue();
        });
        assertThat(pool.at("/waiters/0/count").asInt()).isEqualTo(3);
        assertThat(pool.at("/origins/0/share").asDouble()).isOne();
        assertThat(pool.at("/origins/0/hold_p99_ms").isNull()).isTrue();
        assertThat(pool.at("/advice/note").asString()).contains("Fix the cause first");
        assertThat(pool.at("/reports/0/kind").asString()).isEqualTo("starved");
        assertThat(pool.toString()).doesNotContain("hunter2");
        callers.forEach(Disposable::dispose);
    }

    /** The larger number of borrows is past the budget for lines. */
    @ParameterizedTest
    @CsvSource({"200, 1000", "20000, 100"})
    void theSharesOfTimeAreThoseOfTheTraffic(int rounds, int micros) throws Exception {
        Duration unit = Duration.ofNanos(1000L * micros);
        for (int i = 0; i < rounds; i++) {
            Poolwatch.scope("report", report(unit.multipliedBy(3))).subscribe();
            Poolwatch.scope("lookup", lookup(unit)).subscribe();
            host.time.advanceTimeBy(unit.multipliedBy(3));
        }
        host.passSeconds(1);

        JsonNode pool = status();

        assertThat(pool.get("diagnosis").isNull()).isTrue();
        assertThat(pool.get("origins")).hasSize(2);
        assertThat(pool.at("/origins/0/origin").asString()).startsWith("StatusTest.report");
        assertThat(pool.at("/origins/0/share").asDouble()).isEqualTo(0.75);
        assertThat(pool.at("/origins/0/borrows").asInt()).isEqualTo(rounds);
        assertThat(pool.at("/origins/0/hold_p99_ms").asDouble()).isCloseTo(3e-3 * micros, withinPercentage(5));
        assertThat(pool.at("/origins/1/hold_p50_ms").asDouble()).isCloseTo(1e-3 * micros, withinPercentage(5));
        assertThat(pool.at("/advice/pool_size").isNull()).isEqualTo(rounds == 200);

        host.passSeconds(300);
        assertThat(status().get("origins")).isEmpty();
    }

    @Test
    void reclaimingAndTheThresholdsChangeWithoutARestart() throws Exception {
        Host.leak(factory, "job");
        host.passSeconds(1);
        assertThat(status().get("diagnosis").asString()).startsWith("A leak: 1 connection");

        bean().setReclaim(true);
        bean().setOverdueAfterMillis(500);
        lookup(Duration.ofSeconds(5)).subscribe();
        host.passSeconds(1);

        assertThat(host.lent()).isOne();
        assertThat(factory.counts().reclaimed()).isOne();
        assertThat(Host.kinds(factory.reports())).contains(Report.Kind.OVERDUE);
        assertThat(bean().isReclaim()).isTrue();
        assertThatThrownBy(() -> bean().setStarvedAfterMillis(0)).hasMessageContaining("from 100 ms");
    }

    @Test
    void aLongQueueIsCountedInFullAndListedInBounds() throws Exception {
        List<Disposable> callers = Stream.generate(
                        () -> lookup(Duration.ofMinutes(1)).subscribe())
                .limit(3002)
                .toList();

        JsonNode pool = status();

        assertThat(pool.get("waiters")
                        .valueStream()
                        .mapToInt(row -> row.get("count").asInt())
                        .sum())
                .isEqualTo(3000);
        assertThat(pool.toString().length()).isLessThan(4000);
        for (int i = callers.size() - 1; i >= 0; i--) {
            callers.get(i).dispose();
        }
    }

    @Test
    void aStarvedPoolIsListedHoweverManyComeBeforeIt() {
        List<Watcher> watchers = Stream.generate(() -> new Wire(false).watcher)
                .limit(StatusDocument.MAX_POOLS)
                .collect(Collectors.toList());
        watchers.add(Watchers.live().stream()
                .filter(watcher -> watcher.settings().name().equals(name))
                .findFirst()
                .orElseThrow());
        for (int i = 0; i < 3; i++) {
            report(Duration.ofSeconds(8)).subscribe();
        }
        host.passSeconds(6);

        JsonNode status = JsonMapper.shared().readTree(StatusDocument.json(watchers));

        assertThat(status.get("pools")
                        .valueStream()
                        .map(pool -> pool.get("name").asString()))
                .hasSize(StatusDocument.MAX_POOLS)
                .startsWith("pool-1")
                .endsWith("pool-99", name);
        assertThat(status.get("pools_unlisted").asInt()).isOne();
    }

    @Test
    void theGaugesForAlertsFollowAStarvation() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        new PoolwatchMetrics(factory, "orders").bindTo(meters);
        for (int i = 0; i < 3; i++) {
            report(Duration.ofSeconds(8)).subscribe();
        }

        host.passSeconds(6);
        assertThat(meters.get("poolwatch.starved").gauges())
                .filteredOn(gauge -> gauge.value() == 1)
                .extracting(gauge -> gauge.getId().getTag("cause"))
                .containsExactly("held_idle");
        assertThat(meters.get("poolwatch.oldest.holder").timeGauge().value(TimeUnit.SECONDS))
                .isEqualTo(6);
        assertThat(meters.get("poolwatch.longest.wait").timeGauge().value(TimeUnit.SECONDS))
                .isEqualTo(6);

        host.passSeconds(20);
        assertThat(meters.get("poolwatch.starved").gauges()).allMatch(gauge -> gauge.value() == 0);
    }

    private Mono<Void> report(Duration hold) {
        return Mono.usingWhen(
                factory.create(), c -> Host.run(c, "SELECT 'hunter2'").then(host.pause(hold)), Connection::close);
    }

    private Mono<Void> lookup(Duration hold) {
        return Mono.usingWhen(factory.create(), c -> host.pause(hold), Connection::close);
    }

    private JsonNode status() throws Exception {
        return JsonMapper.shared()
                .readTree(bean().getStatus())
                .get("pools")
                .valueStream()
                .filter(pool -> pool.get("name").asString().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static PoolwatchMXBean bean() throws Exception {
        return JMX.newMXBeanProxy(
                ManagementFactory.getPlatformMBeanServer(),
                new ObjectName(PoolwatchMXBean.NAME),
                PoolwatchMXBean.class);
    }
}
