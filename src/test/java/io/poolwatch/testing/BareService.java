package io.poolwatch.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Result;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A service on plain Reactor that has never heard of Poolwatch, in a process of its own. It takes orders on its input. */
public final class BareService implements AutoCloseable {

    /** With their keys, the entries come to about 80 bytes of dump for each object, as a Spring service's heap does. */
    private static final int ENTRY_BYTES = 200;

    private static final int ENTRIES_PER_MB = 3000;

    private final Process process;

    /** Its pool has two connections to this database. With a blank URL it has no pool. */
    public BareService(String url, String... options) throws IOException {
        Stream<String> first = Stream.of(
                tool("java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"));
        process = new ProcessBuilder(Stream.of(first, Stream.of(options), Stream.of(Main.class.getName(), url))
                        .flatMap(words -> words)
                        .toList())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        order("start");
    }

    public String pid() {
        return Long.toString(process.pid());
    }

    /** Returns when it has been carried out. */
    public BareService order(String order) throws IOException {
        process.outputWriter().append(order).append('\n').flush();
        assertThat(process.inputReader().readLine()).isEqualTo("done");
        return this;
    }

    /** The options are those of {@code jcmd GC.heap_dump}. */
    public Path dump(Path file, String... options) throws IOException {
        List<String> command = Stream.of(
                        Stream.of(tool("jcmd"), pid(), "GC.heap_dump"), Stream.of(options), Stream.of(file.toString()))
                .flatMap(words -> words)
                .toList();
        assertThat(new ProcessBuilder(command).redirectErrorStream(true).start().getInputStream())
                .asString(StandardCharsets.UTF_8)
                .contains("Heap dump file created");
        return file;
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }

    /** The property {@code dumped.java.home} chooses another JDK than the tests' own. */
    private static String tool(String name) {
        return Path.of(System.getProperty("dumped.java.home", System.getProperty("java.home")), "bin", name)
                .toString();
    }

    /** The service itself. It ends with its input, so that it cannot outlive the test. */
    static final class Main {

        private static final Map<String, byte[]> CACHE = new HashMap<>();
        private static ConnectionFactory pool;

        private Main() {}

        public static void main(String[] arguments) {
            if (!arguments[0].isEmpty()) {
                pool = ConnectionFactories.get(
                        arguments[0].replaceFirst("r2dbc:", "r2dbc:pool:") + "?initialSize=2&maxSize=2");
                query("SELECT 1").blockLast();
            }
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                    .lines()
                    .forEach(order -> {
                        obey(order.split(" "));
                        System.out.println("done");
                    });
            System.exit(0);
        }

        private static void obey(String[] order) {
            switch (order[0]) {
                case "leak" ->
                    hang(Mono.from(pool.create())
                            .flatMapMany(connection -> rows(connection, "SELECT 'hunter2' AS leaked")));
                case "impatient" -> {
                    Flux.range(0, 2).flatMap(i -> query("SELECT pg_sleep(20)")).subscribe();
                    Flux.interval(Duration.ofMillis(50))
                            .flatMap(tick -> query("SELECT 1").timeout(Duration.ofMillis(200), Flux.empty()))
                            .subscribe();
                    Mono.delay(Duration.ofSeconds(3)).block();
                }
                case "nest" ->
                    hang(Flux.usingWhen(
                            pool.create(),
                            outer -> Mono.delay(Duration.ofMillis(200)).thenMany(query("SELECT 1")),
                            Connection::close));
                case "slow" ->
                    hang(Flux.usingWhen(
                            pool.create(),
                            connection -> Flux.from(connection
                                            .createStatement("SELECT pg_sleep(20), 'hunter2', $1::text")
                                            .bind(0, "hunter2")
                                            .execute())
                                    .flatMap(Result::getRowsUpdated),
                            Connection::close));
                case "idle" -> {
                    Flux.range(0, 2)
                            .flatMap(i -> Mono.usingWhen(
                                    pool.create(), connection -> Mono.delay(Duration.ofMinutes(5)), Connection::close))
                            .subscribe();
                    hang(Flux.defer(
                            () -> Mono.fromCallable(() -> query("SELECT 1").blockLast())
                                    .subscribeOn(Schedulers.boundedElastic())));
                }
                case "handover" -> {
                    ConnectionPool resetting =
                            new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(order[1]))
                                    .initialSize(1)
                                    .maxSize(1)
                                    .preRelease(connection -> Mono.delay(Duration.ofMillis(Long.parseLong(order[2])))
                                            .then())
                                    .build());
                    resetting.warmup().block();
                    hang(Flux.range(0, 200)
                            .flatMap(i -> Mono.usingWhen(resetting.create(), Mono::just, Connection::close)));
                }
                case "fill" -> {
                    while (CACHE.size() < Integer.parseInt(order[1]) * ENTRIES_PER_MB) {
                        CACHE.put("key-" + CACHE.size(), new byte[ENTRY_BYTES]);
                    }
                }
                default -> {}
            }
        }

        /** Five callers, who have then waited for long enough to count as hung. */
        private static void hang(Flux<?> request) {
            Flux.range(0, 5).flatMap(i -> request.then()).subscribe();
            Mono.delay(Duration.ofMillis(1200)).block();
        }

        private static Flux<Object> query(String sql) {
            return Flux.usingWhen(pool.create(), connection -> rows(connection, sql), Connection::close);
        }

        private static Flux<Object> rows(Connection connection, String sql) {
            return Flux.from(connection.createStatement(sql).execute())
                    .flatMap(result -> result.map(row -> row.get(0)));
        }
    }
}
