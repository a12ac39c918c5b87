package io.poolwatch.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BurstSizingTest {

    @ParameterizedTest
    @CsvSource({
        "24, 25, 200, 4",
        "200, 5, 200, 6",
        "100, 60, 200, 25",
        "8, 25, 180, 2",
        "200, 25, 200, 29",
        "24, 100, 200, 12",
        "24, 500, 200, 24",
        "120, 10, 35, 40",
        "1, 1, 1, 1",
        "200, 1, 10000, 1"
    })
    void theLastCallerStartsBeforeTheDeadline(int callers, double holdMs, double deadlineMs, int poolSize) {
        assertThat(BurstSizing.of(callers, holdMs, holdMs, deadlineMs).poolSize())
                .isEqualTo(poolSize);
    }

    /** Five connections serve these callers when all goes well, with 40 turns of 5 ms. */
    @Test
    void aHoldThatWasRoundedUpDoesNotWidenTheMargin() {
        assertThat(BurstSizing.of(200, 5.25, 5, 200).poolSize()).isEqualTo(6);
    }
}
