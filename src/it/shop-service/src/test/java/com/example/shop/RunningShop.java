package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseListener;
import io.poolwatch.Report;
import io.poolwatch.WatchedConnectionFactory;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryOptions;
import io.r2dbc.spi.Option;
import io.r2dbc.spi.Wrapped;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.ClassUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.resources.LoopResources;

/**
 * One test's service, with its database and its clients. The reports that it made are saved under {@code
 * target/reports}. {@code -Dstarved-after=5s} runs the tests with the finder's default.
 */
final class RunningShop implements AfterEachCallback {

    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 30));
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final List<Report> heard = new CopyOnWriteArrayList<>();

    private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
    private LoopResources driverLoops = LoopResources.create("reactor-tcp");
    private Server server;
    private String database;
    private int databasePort;
    private ConfigurableApplicationContext context;
    private WatchedConnectionFactory watched;

    /** The first line with this text in a method of the service, as a report names it. */
    static String line(Class<?> type, String method, String text) throws IOException {
        String file = type.getSimpleName() + ".java";
        List<String> lines = Files.readAllLines(Path.of("src/main/java/com/example/shop", file));
        int index = IntStream.range(0, lines.size())
                .dropWhile(i -> !lines.get(i).matches(" {4}\\w.* " + method + "\\(.*"))
                .filter(i -> lines.get(i).contains(text))
                .findFirst()
                .orElseThrow();
        return "(" + file + ":" + (index + 1) + ")";
    }

    static void eventually(ThrowingRunnable assertion) {
        // MariaDB refreshes its list of transactions only after 100 ms in which nobody has read it.
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(150))
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }

    RunningShop on(Server chosen) throws Exception {
        server = chosen;
        database = server.createDatabase();
        databasePort = server.port();
        // A driver's first connection loads classes for so long that the finder would ask the database about it, and
        // would then not ask again in time for the test's own fault.
        Mono.from(ConnectionFactories.get(url("")).create())
                .flatMapMany(Connection::close)
                .blockLast(PATIENCE);
        return this;
    }

    /** Gives the driver a single event loop, so that no luck decides which connections share one. */
    RunningShop onOneLoop() {
        driverLoops = LoopResources.create("reactor-tcp", 1, true);
        return this;
    }

    /** Calls one of the service's beans on the driver's event loop, where the call races with no answer. */
    <T> void onTheLoop(Class<T> bean, Consumer<T> call) {
        driverLoops.onClient(true).execute(() -> call.accept(context.getBean(bean)));
    }

    /** Puts a relay in front of the database. */
    Relay relay() throws IOException {
        Relay relay = new Relay(databasePort);
        resources.add(relay);
        databasePort = relay.port();
        return relay;
    }

    String url(String prefix) {
        return "r2dbc:" + prefix + server.platform() + "://shop@127.0.0.1:" + databasePort + "/" + database;
    }

    void start(String... properties) throws Exception {
        if (server == null) {
            on(Server.POSTGRESQL);
        }
        Stream<String> own = Stream.of(
                "spring.r2dbc.url=" + url(""),
                "spring.sql.init.platform=" + server.platform(),
                "shop.jdbc-url=" + server.jdbcUrl(database),
                "poolwatch.starved-after=" + System.getProperty("starved-after", "1s"),
                "spring.main.banner-mode=off");
        context = new SpringApplicationBuilder(Shop.class)
                .registerShutdownHook(false)
                .initializers((GenericApplicationContext beans) -> isolate(beans))
                .run(Stream.concat(own.filter(usual -> !isAmong(usual, properties)), Stream.of(properties))
                        .map(property -> "--" + property)
                        .toArray(String[]::new));
        watched = ((Wrapped<?>) context.getBean(ConnectionFactory.class)).unwrap(WatchedConnectionFactory.class);
        if (!List.of(properties).contains("spring.sql.init.mode=never")) {
            // A JVM's first request loads classes for longer than the tests' starved-after.
            get("/books/1");
            eventually(() -> assertThat(watched.reports()).isEmpty());
        }
        watched.addListener(new LeaseListener() {
            @Override
            public void reported(Report report) {
                heard.add(report);
            }
        });
    }

    WatchedConnectionFactory watched() {
        return watched;
    }

    /** The pool's own count of the connections that are out. */
    int lent() {
        return context.getBean(ConnectionPool.class).getMetrics().orElseThrow().acquiredSize();
    }

    String get(String path) {
        HttpResponse<String> response = call(path).join();
        assertThat(response.statusCode()).as(path).isEqualTo(200);
        return response.body();
    }

    CompletableFuture<HttpResponse<String>> call(String path) {
        return HTTP.sendAsync(request(path).build(), HttpResponse.BodyHandlers.ofString());
    }

    CompletableFuture<HttpResponse<String>> graphQl(String field) {
        return HTTP.sendAsync(
                request("/graphql")
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString("{\"query\": \"{" + field + "}\"}"))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Sends so many requests at once. All must succeed, with no report, and every connection must come back. */
    void isHealthyUnder(int requests, String path) {
        heard.clear();
        assertThat(Stream.generate(() -> call(path)).limit(requests).toList())
                .as(path)
                .allMatch(reply -> reply.join().statusCode() == 200);
        eventually(() -> assertThat(lent()).isZero());
        assertThat(heard)
                .filteredOn(report -> report.kind() != Report.Kind.RESCUED)
                .extracting(Report::message)
                .as(path)
                .isEmpty();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path))
                .timeout(PATIENCE);
    }

    /** Sends requests from clients that stay connected, and read nothing unless the test does. */
    List<Socket> send(int count, String path) throws IOException {
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Socket client = SilentClient.get(port(), path);
            resources.add(client);
            clients.add(client);
        }
        return clients;
    }

    /** Sends twenty requests a second until the test ends. */
    void keepSending(String path) {
        every(Duration.ofMillis(50), () -> send(1, path));
    }

    void every(Duration period, Callable<?> action) {
        Disposable ticks = Flux.interval(period)
                .onBackpressureDrop()
                .concatMap(tick -> Mono.fromCallable(action).subscribeOn(Schedulers.boundedElastic()))
                .onErrorComplete()
                .subscribe();
        resources.add(0, ticks::dispose);
    }

    /** Runs a statement in a transaction of the program {@code nightly-import}, which stays open. */
    java.sql.Connection fromOutside(String sql) throws SQLException {
        var outside = DriverManager.getConnection(server.jdbcUrl(database, "nightly-import"));
        resources.add(outside);
        outside.setAutoCommit(false);
        outside.createStatement().execute(sql);
        return outside;
    }

    /** Spring would join two values of one property with a comma. */
    private static boolean isAmong(String property, String... others) {
        String name = property.substring(0, property.indexOf('=') + 1);
        return Stream.of(others).anyMatch(other -> other.startsWith(name));
    }

    /** Waits for the report of a starved pool, and gives its text. No report may have named another cause. */
    String starvedBy(Diagnosis cause) {
        return await(Report.Kind.STARVED, cause);
    }

    /** The same for the report of a single connection. */
    String heldBy(Diagnosis cause) {
        return await(Report.Kind.OVERDUE, cause);
    }

    /** Waits until the database says that so many of the service's sessions are in this state. */
    void witness(int count, State state) {
        eventually(() ->
                assertThat(server.sessions(database)).filteredOn(state::equals).hasSize(count));
    }

    @Override
    public void afterEach(ExtensionContext test) throws Exception {
        Path folder = Files.createDirectories(Path.of("target/reports"));
        String name = test.getRequiredTestClass().getSimpleName() + "."
                + test.getRequiredTestMethod().getName() + test.getDisplayName().replaceAll("^\\w+\\(.*|\\W+", "-");
        String end = "At the end: "
                + (watched == null ? "not started" : watched.snapshot() + " " + server.sessions(database));
        Files.write(
                folder.resolve(name + ".txt"),
                Stream.concat(heard.stream().map(Report::message), Stream.of(end))
                        .toList());
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        // A service whose event loop is blocked for good never stops, so nobody waits for it.
        Thread stopper = new Thread(() -> {
            Optional.ofNullable(context).ifPresent(ConfigurableApplicationContext::close);
            driverLoops.disposeLater(Duration.ZERO, Duration.ZERO).subscribe();
        });
        stopper.setDaemon(true);
        stopper.start();
        if (database != null) {
            server.dropDatabase(database);
        }
    }

    /** On a busy machine the first report may come before the fault has taken shape, and may then say "Can't tell". */
    String await(Report.Kind kind, Diagnosis cause) {
        Predicate<Report> wanted = report -> report.kind() == kind && report.diagnosis() == cause;
        Predicate<Report> wrong = report ->
                report.diagnosis() != null && report.diagnosis() != cause && report.diagnosis() != Diagnosis.UNKNOWN;
        eventually(() -> assertThat(heard).anyMatch(wanted.or(wrong)));
        assertThat(heard)
                .filteredOn(wrong)
                .extracting(Report::message)
                .as("reports of another cause than " + cause)
                .isEmpty();
        return heard.stream().filter(wanted).findFirst().orElseThrow().message();
    }

    private int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** Keeps a loop that one test blocks from the other tests. Boot's hook for the driver's options moved in 4.0. */
    private void isolate(GenericApplicationContext beans) {
        beans.registerBean(ReactorResourceFactory.class, () -> {
            ReactorResourceFactory loops = new ReactorResourceFactory();
            loops.setUseGlobalResources(false);
            loops.setShutdownQuietPeriod(Duration.ZERO);
            return loops;
        });
        String name = ".ConnectionFactoryOptionsBuilderCustomizer";
        Class<?> hook = Stream.of(
                        "org.springframework.boot.autoconfigure.r2dbc", "org.springframework.boot.r2dbc.autoconfigure")
                .filter(place -> ClassUtils.isPresent(place + name, null))
                .map(place -> ClassUtils.resolveClassName(place + name, null))
                .findFirst()
                .orElseThrow();
        Consumer<ConnectionFactoryOptions.Builder> customizer =
                options -> options.option(Option.valueOf("loopResources"), driverLoops);
        beans.getBeanFactory()
                .registerSingleton(
                        "driverLoops",
                        Proxy.newProxyInstance(
                                hook.getClassLoader(), new Class<?>[] {hook}, (proxy, method, arguments) -> {
                                    if (method.getDeclaringClass() == Object.class) {
                                        return method.invoke(customizer, arguments);
                                    }
                                    customizer.accept((ConnectionFactoryOptions.Builder) arguments[0]);
                                    return null;
                                }));
    }
}
