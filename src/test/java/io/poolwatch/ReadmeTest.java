package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The README's samples show what the code gives. */
class ReadmeTest {

    private static final Path README = Path.of("README.md");

    @Test
    void theCheckOfEveryExitFailsAsShown() throws IOException {
        WatchedConnectionFactory factory = Poolwatch.watch(ConnectionFactories.get("r2dbc:pool:h2:mem:///orders"));
        try {
            Throwable failure = catchThrowable(() -> Poolwatch.assertNoLeaksOnAnyExit(factory, () -> place(factory)));

            assertThat(failure.toString().lines().filter(line -> !line.matches("|  origin .*|Replay .*")))
                    .hasSize(4)
                    .isSubsetOf(Files.readAllLines(README));
        } finally {
            factory.dispose();
        }
    }

    @Test
    void theShopsLinesAreWhereItSaysThatTheyAre() throws IOException {
        List<String> source =
                Files.readAllLines(Path.of("src/it/shop-service/src/main/java/com/example/shop/Nested.java"));

        assertThat(Files.readAllLines(README))
                .filteredOn(line -> line.contains("// Nested.java:"))
                .hasSize(2)
                .map(line -> line.split("// Nested.java:"))
                .allSatisfy(quote ->
                        assertThat(source.get(Integer.parseInt(quote[1]) - 1)).isEqualToIgnoringWhitespace(quote[0]));
    }

    private static Mono<Void> place(ConnectionFactory factory) {
        return Mono.usingWhen(
                factory.create(),
                c -> Mono.from(c.beginTransaction())
                        .thenMany(c.createStatement("SELECT 7").execute())
                        .flatMap(result -> result.map(row -> row.get(0)))
                        .then(),
                c -> Flux.concat(c.commitTransaction(), c.close()),
                (c, error) -> undo(c),
                ReadmeTest::undo);
    }

    private static Flux<Void> undo(Connection c) {
        return Flux.concatDelayError(c.rollbackTransaction(), c.close());
    }
}
