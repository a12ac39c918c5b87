package com.example.shop;

import static com.example.shop.RunningShop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.Report;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The network between the service and its database fails in each way, and then has the advised settings to meet. */
class DeadConnectionsTest {

    private static final Duration IDLE_LIMIT = Duration.ofMillis(2500);

    @RegisterExtension
    final RunningShop shop = new RunningShop();

    @ParameterizedTest
    @EnumSource
    void theRelayGoesSilent(Server server) throws Exception {
        Relay relay = shop.on(server).relay();
        shop.start();
        shop.witness(10, State.IDLE);
        relay.forget(10);
        shop.send(13, "/books/1");

        assertThat(shop.starvedBy(Diagnosis.DEAD_CONNECTIONS))
                .contains("sessions are idle", "A timeout in the database cannot help", "validationDepth")
                .doesNotContain("likely,");
        shop.witness(10, State.IDLE);
    }

    @Test
    void validationWithALimitGetsPastThat() throws Exception {
        Relay relay = shop.on(Server.POSTGRESQL).relay();
        shop.start(
                "spring.r2dbc.pool.validation-depth=remote",
                "spring.r2dbc.pool.max-validation-time=1s",
                "poolwatch.starved-after=10s");
        shop.witness(10, State.IDLE);
        relay.forget(10);

        shop.isHealthyUnder(13, "/slow/client?seconds=0.1");
    }

    /** https://github.com/r2dbc/r2dbc-pool/issues/189 */
    @ParameterizedTest
    @EnumSource
    void theRelayClosesIdleConnections(Server server) throws Exception {
        idleUntilTheRelayCloses(server);

        assertThat(shop.call("/books/1").join().statusCode()).isEqualTo(500);
        assertThat(shop.await(Report.Kind.FAILED, Diagnosis.DEAD_CONNECTIONS))
                .containsPattern("after at most [\\d.]+ s idle")
                .contains("shorten maxIdleTime (max-idle-time), which is 30 min");
    }

    @Test
    void aShorterIdleTimeCuresThat() throws Exception {
        idleUntilTheRelayCloses(Server.POSTGRESQL, "spring.r2dbc.pool.max-idle-time=1s");

        shop.isHealthyUnder(30, "/books/1");
    }

    @Test
    void theRelayResetsConnectionsUnderLoad() throws Exception {
        Relay relay = shop.on(Server.POSTGRESQL).relay();
        shop.start("poolwatch.starved-after=20s");
        shop.send(10, "/slow/transaction");
        shop.witness(10, State.WORKING);
        relay.reset();

        eventually(() -> assertThat(shop.heard).hasSize(10));
        assertThat(shop.heard)
                .extracting(Report::message)
                .allSatisfy(message ->
                        assertThat(message).contains("the connection broke").doesNotContain("every path"));
        shop.isHealthyUnder(13, "/orders/1");
    }

    /** https://github.com/r2dbc/r2dbc-pool/issues/165 */
    @Test
    void connectingTakesLongerThanThePoolAllows() throws Exception {
        connectSlowly("400ms");
        shop.keepSending("/books/1");

        assertThat(shop.starvedBy(Diagnosis.CANNOT_CONNECT))
                .contains("is 400 ms, and that is too short")
                .doesNotContain("Set max");
    }

    @Test
    void aLongerLimitCuresThat() throws Exception {
        connectSlowly("5s", "poolwatch.starved-after=20s", "spring.r2dbc.pool.initial-size=1");

        shop.isHealthyUnder(13, "/actuator/health/r2dbc");
    }

    private void connectSlowly(String limit, String... more) throws Exception {
        shop.on(Server.POSTGRESQL).relay().greetAfter(Duration.ofMillis(600));
        shop.start(Stream.concat(
                        Stream.of(more),
                        Stream.of(
                                "spring.sql.init.mode=never",
                                "management.endpoint.health.show-components=always",
                                "spring.r2dbc.pool.max-create-connection-time=" + limit))
                .toArray(String[]::new));
    }

    private void idleUntilTheRelayCloses(Server server, String... properties) throws Exception {
        Relay relay = shop.on(server).relay();
        shop.start(Stream.concat(Stream.of(properties), Stream.of("poolwatch.starved-after=10s"))
                .toArray(String[]::new));
        relay.closeWhenIdleFor(IDLE_LIMIT);
        shop.witness(0, State.IDLE);
    }
}
