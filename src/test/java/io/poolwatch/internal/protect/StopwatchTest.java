package io.poolwatch.internal.protect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StopwatchTest {

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "ticks on time count in full, 10 21 30, 30",
        "a pause counts as nothing, 10 30010 30020, 20",
        "ticks that are all late still count, 100 200 300, 40",
        "a reading from before the pause takes nothing back, 10 30010 20 30020, 20"
    })
    void counts(String name, String readAtMillis, long countedMillis) {
        Stopwatch stopwatch = new Stopwatch(0);

        long counted = 0;
        for (String millis : readAtMillis.split(" ")) {
            counted = stopwatch.read(MILLISECONDS.toNanos(Long.parseLong(millis)));
        }

        assertThat(counted).isEqualTo(MILLISECONDS.toNanos(countedMillis));
    }
}
