package io.poolwatch.app.server;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.assertions.LocatorAssertions;
import io.poolwatch.app.Lab;
import io.poolwatch.app.server.transport.TransportChoice;
import io.poolwatch.app.watch.Target;
import io.poolwatch.lab.db.Database;
import io.poolwatch.testing.Chromium;
import io.poolwatch.testing.FleetService;
import io.poolwatch.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Twelve services in processes of their own, as someone on call sees them afterwards. */
@Tag("long")
class FleetTest {

    private static final String TIME = "\\d\\d:\\d\\d:\\d\\d";

    @RegisterExtension
    final Chromium chromium = new Chromium();

    @TempDir
    Path logs;

    private final List<Integer> ports =
            Stream.generate(Ports::free).distinct().limit(12).toList();
    private final Map<Integer, Process> services = new HashMap<>();

    @AfterEach
    void stop() {
        services.values().forEach(Process::destroy);
        services.values().forEach(service -> service.onExit().join());
    }

    @Test
    void thePageAndTheLogsSayWhatHappenedToEachWhenAndWhere() throws IOException {
        start(IntStream.range(0, 12).toArray());
        List<Target> targets = ports.stream()
                .map(port -> Target.parse("http://127.0.0.1:" + port + "/", Map.of()))
                .toList();
        try (Lab lab = new Lab(Database.inMemory(), 100);
                LabServer server = LabServer.start(
                        lab, "127.0.0.1", 0, TransportChoice.here("auto").transport(), targets, AllowedHosts.NONE);
                Page page = chromium.page()) {
            page.setViewportSize(1280, 720);
            page.navigate("http://127.0.0.1:" + server.port());
            order(4, "nest");
            order(9, "leak");

            assertThat(page.locator("#fleet tbody tr:nth-child(-n+2).starved")).hasCount(2);
            assertThat(page).hasTitle(Pattern.compile("Starved: orders at .*, and 1 more"));
            assertThat(page.locator("#alarm")).containsText("Starved: orders");
            assertThat(page.locator("#fleet tfoot")).containsText("Total of 12 pools");
            assertThat(page.locator("#fleet .troubles"))
                    .isInViewport(new LocatorAssertions.IsInViewportOptions().setRatio(1));

            // A cold JVM may starve while it opens its first connection, and can name the cause only after that.
            assertThat(incidents(page, 4)).containsText("Nested borrowing at");
            assertThat(incidents(page, 9)).containsText("A leak at");
            order(4, "recover");
            services.get(9).destroy();
            services.get(9).onExit().join();
            start(9);

            assertThat(incidents(page, 4))
                    .containsText(
                            Pattern.compile("Nested borrowing at FleetService.nest \\(FleetService.java:\\d+\\), from "
                                    + TIME + " UTC for "));
            assertThat(incidents(page, 9))
                    .containsText(Pattern.compile(
                            "restarted at " + TIME + ".*A leak at FleetService.leak \\(FleetService.java:\\d+\\), from "
                                    + TIME + ".*until the restart"));
            assertThat(page).hasTitle("Poolwatch");
            page.screenshot(new Page.ScreenshotOptions()
                    .setPath(Path.of("target", "fleet.png"))
                    .setFullPage(true));
        }
        Assertions.assertThat(Files.readString(log(4)))
                .contains("Watching orders (size 2): protect on")
                .containsPattern(
                        "Pool recovered after .*: orders, from .*Z to .*Z. Nested borrowing: .* Origin: FleetService.nest \\(FleetService.java:\\d+\\)");
        Assertions.assertThat(Files.readString(log(9)))
                .containsPattern(
                        "Pool still in trouble at shutdown after .*: orders, from .*Z to .*Z. A leak: .* Origin: FleetService.leak \\(FleetService.java:\\d+\\)");
    }

    private Locator incidents(Page page, int service) {
        return page.locator(".service").nth(service).locator(".incidents");
    }

    private void start(int... some) throws IOException {
        for (int service : some) {
            services.put(service, FleetService.start(ports.get(service), log(service)));
        }
        for (int service : some) {
            Assertions.assertThat(services.get(service).inputReader().readLine())
                    .isEqualTo("ready");
        }
    }

    private void order(int service, String order) throws IOException {
        services.get(service).outputWriter().append(order).append('\n').flush();
    }

    private Path log(int service) {
        return logs.resolve(service + ".log");
    }
}
