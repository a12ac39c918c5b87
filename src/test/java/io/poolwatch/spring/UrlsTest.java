package io.poolwatch.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Poolwatch;
import io.poolwatch.WatchedConnectionFactory;
import io.poolwatch.testing.Db;
import io.poolwatch.testing.Eventually;
import io.poolwatch.testing.Failing;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration;
import org.springframework.boot.r2dbc.ConnectionFactoryBuilder;
import org.springframework.boot.r2dbc.EmbeddedDatabaseConnection;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.r2dbc.connection.DelegatingConnectionFactory;
import reactor.core.publisher.Mono;

/** A {@code poolwatch:} URL under Spring Boot. */
@ExtendWith(OutputCaptureExtension.class)
class UrlsTest {

    private final ApplicationContextRunner boot = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(R2dbcAutoConfiguration.class, PoolwatchAutoConfiguration.class));

    @ParameterizedTest
    @CsvSource({
        "'', poolwatch.enabled=true",
        "pool:, poolwatch.enabled=true",
        "poolwatch:, poolwatch.enabled=true",
        "poolwatch:, poolwatch.enabled=false",
        "poolwatch:, spring.r2dbc.pool.enabled=false",
        "poolwatch:pool:, poolwatch.enabled=true",
        "poolwatch:pool:, poolwatch.enabled=false"
    })
    void bootKnowsAnEmbeddedDatabaseAndSoRunsItsSchema(String prefix, String property) {
        boot.withPropertyValues("spring.r2dbc.url=" + Db.H2.url(prefix, "MODE=REGULAR"), property)
                .run(context -> assertThat(
                                EmbeddedDatabaseConnection.isEmbedded(context.getBean(ConnectionFactory.class)))
                        .isTrue());
    }

    @Test
    void aFactoryThatTheApplicationBuiltAndDecoratedKeepsItsIdentity() {
        ConnectionFactory field = new DelegatingConnectionFactory(
                ConnectionFactoryBuilder.withUrl(Db.H2.url("poolwatch:pool:", "maxSize=10"))
                        .build());
        boot.withBean(ConnectionFactory.class, () -> field).run(context -> {
            assertThat(context.getBean(ConnectionFactory.class)).isSameAs(field);
            assertThat(EmbeddedDatabaseConnection.isEmbedded(field)).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"poolwatch:", "poolwatch:pool:"})
    void whoeverAddsThePoolItIsWatchedWithTheUrlsOptionsAndNoWarning(String prefix, CapturedOutput log) {
        boot.withPropertyValues("spring.r2dbc.url=" + Db.H2.url(prefix, "poolwatchReclaim=true"))
                .run(context -> {
                    ConnectionFactory factory = context.getBean(ConnectionFactory.class);
                    WatchedConnectionFactory watched = Poolwatch.find(factory).orElseThrow();
                    // A leak that another test left behind may be reported meanwhile.
                    assertThat(log.getAll().lines())
                            .noneMatch(line -> line.contains("WARN") && !line.contains("Connection leak"));

                    Failing.scope(Mono.from(factory.create())).block();

                    Eventually.holds(
                            () -> assertThat(watched.counts().reclaimed()).isOne());
                    // The report must not arrive in the next test's log.
                    Eventually.holds(() -> assertThat(log).contains("Connection leak"));
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pool:", "poolwatch:", "poolwatch:pool:"})
    void aMistypedOptionIsNamedWhateverTheUrl(String prefix) {
        boot.withPropertyValues("spring.r2dbc.url=" + Db.H2.url(prefix, "poolwatchReclam=true"))
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageStartingWith("poolwatchReclam is not one of poolwatchProtect, poolwatchReclaim"));
    }

    @Test
    void aDecoratorInAChildContextLeavesItsParentsPoolOpen() {
        boot.withPropertyValues("spring.r2dbc.url=" + Db.H2.url("poolwatch:pool:", "maxSize=10"))
                .run(parent -> {
                    ConnectionFactory factory = parent.getBean(ConnectionFactory.class);
                    new ApplicationContextRunner()
                            .withParent(parent)
                            .withConfiguration(AutoConfigurations.of(PoolwatchAutoConfiguration.class))
                            .withBean("mine", ConnectionFactory.class, () -> new DelegatingConnectionFactory(factory))
                            .run(child -> assertThat(child).hasNotFailed());

                    assertThat(Mono.usingWhen(factory.create(), c -> Mono.just("served"), Connection::close)
                                    .block())
                            .isEqualTo("served");
                });
    }
}
