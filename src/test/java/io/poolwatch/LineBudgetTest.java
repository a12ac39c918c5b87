package io.poolwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.testing.Failing;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.test.MockConnection;
import io.r2dbc.spi.test.MockConnectionFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Past a budget only a sample of the lines is taken, and that makes nothing less true. */
class LineBudgetTest {

    private static final int RARE = 10_000;

    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    private final WatchedConnectionFactory factory = Poolwatch.watch(
            MockConnectionFactory.builder().connection(MockConnection.empty()).build(),
            Finder.QUIET.withScheduler(time));
    private final List<Report> heard = Finder.heardFrom(factory);
    private final List<Connection> kept = new ArrayList<>();

    @Test
    void aRareLeakUnderFullLoadIsAlwaysFoundAndNamedByItsSecondRepeat() {
        serve(2 * RARE);
        for (int repeat = 0; repeat < 3; repeat++) {
            serve(RARE - 1);
            leak();
        }

        assertThat(factory.counts().acquired()).isEqualTo(5 * RARE);
        assertThat(factory.counts().leaked()).isEqualTo(3);
        assertThat(heard)
                .extracting(Report::kind)
                .containsOnly(Report.Kind.LEAK)
                .hasSize(3);
        assertThat(heard.get(0).message()).startsWith("Connection leak in GET /orders");
        assertThat(heard.subList(1, 3)).allMatch(LineBudgetTest::namesTheLine);
    }

    @Test
    void aServiceThatIsQuietAgainNamesItsFirstLeak() {
        serve(3 * RARE);
        time.advanceTimeBy(Duration.ofMillis(20));

        leak();

        assertThat(heard).singleElement().matches(LineBudgetTest::namesTheLine);
    }

    @Test
    void ordinaryTrafficHasEveryLineTaken() {
        for (int i = 0; i < 3 * RARE; i++) {
            serve(1);
            time.advanceTimeBy(Duration.ofMillis(1));
        }

        leak();

        assertThat(heard).singleElement().matches(LineBudgetTest::namesTheLine);
    }

    private static boolean namesTheLine(Report report) {
        return report.message().startsWith("Connection leak at LineBudgetTest.java:");
    }

    private void serve(int requests) {
        for (int i = 0; i < requests; i++) {
            Mono.usingWhen(factory.create(), Mono::just, Connection::close).subscribe();
        }
    }

    private void leak() {
        Failing.scope("GET /orders", factory.create()).subscribe(kept::add);
        time.advanceTimeBy(Duration.ofMillis(100));
    }
}
