package io.poolwatch.lab.db;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.app.Lab;
import io.poolwatch.app.VirtualLab;
import io.poolwatch.lab.Variant;
import io.poolwatch.lab.burst.RunResult;
import io.poolwatch.lab.burst.RunSpec;
import io.poolwatch.lab.input.Inputs;
import io.poolwatch.testing.Db;
import io.poolwatch.testing.Eventually;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryMetadata;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.transport.NameResolverProvider;
import reactor.test.StepVerifier;

class DatabaseTest {

    private static final String PATIENT = "acquire_timeout_ms=10000";

    @ParameterizedTest
    @EnumSource
    void after200LeakyRunsTheDatabaseCountsAsManyConnectionsAsBefore(Db db) {
        try (Lab lab = new Lab(db.open(), 64)) {
            long before = db.sessionsAtRest(lab.database());
            RunSpec leaky = RunSpec.read(
                    Variant.LEAKY, VirtualLab.inputs("requests=3&pool=2&query_ms=1&fail_rate=100&watchdog_ms=1"));

            StepVerifier.create(Flux.range(0, 200)
                            .flatMap(i -> lab.run(leaky), 4)
                            .map(RunResult::leaked)
                            .reduce(Integer::sum))
                    .assertNext(leaked -> assertThat(leaked).isEqualTo(400))
                    .verifyComplete();

            Eventually.holds(() -> assertThat(db.sessions(lab.database())).isEqualTo(before));
        }
    }

    @ParameterizedTest
    @EnumSource
    void runsCancelledAtAnyPointLeaveNoConnectionOpen(Db db) {
        try (Lab lab = new Lab(db.open(), 64)) {
            long before = db.sessionsAtRest(lab.database());
            RunSpec leaky = RunSpec.read(Variant.LEAKY, Inputs.NONE);

            for (int afterMs = 0; afterMs < 40; afterMs++) {
                // A cancelled run keeps its share of the budget until its connections have opened and closed.
                Eventually.holds(() -> assertThat(lab.connections().used() + leaky.poolSize())
                        .isLessThanOrEqualTo(lab.connections().limit()));
                // A limit this short can complete before onSubscribe, which StepVerifier would take for a fault.
                assertThat(lab.run(leaky).take(Duration.ofMillis(afterMs)).toFuture())
                        .succeedsWithin(Duration.ofSeconds(30))
                        .isNull();
            }

            Eventually.holds(() -> {
                assertThat(lab.connections().used()).isZero();
                assertThat(db.sessions(lab.database())).isEqualTo(before);
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void overlappingRunsGiveExactCounts(Db db) {
        try (Lab lab = new Lab(db.open(), 64)) {
            RunSpec managed = RunSpec.read(Variant.MANAGED, VirtualLab.inputs(PATIENT));
            RunSpec leaky = RunSpec.read(Variant.LEAKY, Inputs.NONE);
            lab.warmUp().block();

            List<RunResult> runs = Flux.range(0, 6)
                    .flatMap(i -> Flux.merge(lab.run(leaky), lab.run(managed)))
                    .collectList()
                    .block();

            assertThat(runs.stream().map(VirtualLab::counts))
                    .hasSize(12)
                    .containsOnly(List.of(8, 4, 0, 12, 12, 8, 4, 0), List.of(17, 7, 0, 0, 24, 24, 0, 4));
            assertThat(runs)
                    .allSatisfy(run -> assertThat(run.littlesLaw().avgQueryMs()).isGreaterThanOrEqualTo(25));
        }
    }

    @Test
    void h2RunsOnlyOnTheWorkersEvenWhenAnotherThreadCancels() {
        Set<String> threads = ConcurrentHashMap.newKeySet();
        ConnectionFactory h2 = Database.inMemoryDriver();
        ConnectionFactory spy = new ConnectionFactory() {
            @Override
            public Publisher<Connection> create() {
                return Mono.from(h2.create()).map(real -> (Connection) java.lang.reflect.Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                            if (method.getDeclaringClass() != Object.class) {
                                threads.add(Thread.currentThread().getName());
                            }
                            return method.invoke(real, arguments);
                        }));
            }

            @Override
            public ConnectionFactoryMetadata getMetadata() {
                return h2.getMetadata();
            }
        };
        try (Lab lab = new Lab(new Database(Dialect.H2, "H2", spy, Workers.perCore()), 64)) {
            lab.warmUp().block();
            lab.run(RunSpec.read(Variant.MANAGED, Inputs.NONE))
                    .take(Duration.ofMillis(40))
                    .block();
            Eventually.holds(() -> assertThat(lab.connections().used()).isZero());
        }

        assertThat(threads).isNotEmpty().allMatch(name -> name.startsWith(Workers.THREAD_PREFIX));
    }

    @Test
    void aConnectionThatTheDatabaseEndsIsNoFailedQueryButFailsTheRun() {
        try (Lab lab = new Lab(Db.POSTGRESQL.open(), 64)) {
            CompletableFuture<RunResult> run = lab.run(RunSpec.read(
                            Variant.MANAGED, VirtualLab.inputs("query_ms=500&pool=1&" + PATIENT + "&requests=20")))
                    .toFuture();

            // Until it takes effect, since a session may wake up between being seen and being ended.
            Eventually.holds(() -> {
                Db.endSessions(lab.database(), "wait_event = 'PgSleep'");
                assertThat(run).isDone();
            });

            StepVerifier.create(Mono.fromFuture(run))
                    .verifyErrorSatisfies(error -> assertThat(error)
                            .isInstanceOf(UnavailableException.class)
                            .hasMessageStartingWith("Cannot use PostgreSQL"));
        }
    }

    @Test
    void theDriversLoopsDoNotKeepTheResolverOfEveryConnection() {
        DriverLoops loops = new DriverLoops();
        WeakReference<Object> resolver = new WeakReference<>(NameResolverProvider.builder()
                .build()
                .newNameResolverGroup(loops, false)
                .getResolver(loops.onClient(false).next()));

        Eventually.holds(() -> {
            System.gc();
            assertThat(resolver.get()).isNull();
        });
        loops.dispose();
    }
}
