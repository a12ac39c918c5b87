package io.poolwatch.lab.burst;

import io.poolwatch.lab.Durations;
import io.poolwatch.lab.input.Setting;
import io.poolwatch.sizing.BurstSizing;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run's sizing advice, from the burst that was offered and the times that were measured.
 *
 * @param recommendedPoolSize null when the lab itself is too slow for the deadline, with any pool that it allows
 */
public record LittlesLaw(
        double avgThroughputRps,
        double avgQueryMs,
        @Nullable Integer recommendedPoolSize,
        String formula,
        String advice) {

    /** A measured hold is rounded up to a multiple of this. */
    private static final double STEP_MS = 0.25;

    static LittlesLaw of(
            RunSpec spec, double throughputRps, Durations holds, double handoverMs, int leaked, int timedOut) {
        int deadlineMs = Objects.requireNonNullElse(spec.acquireTimeoutMs(), RunSpec.DEFAULT_TIMEOUT_MS);
        // All run the same query, and what some took longer is noise that grows with the pool that was tried. So take a
        // low percentile, in steps of a quarter millisecond.
        double holdMs =
                Math.ceil(Math.max(holds.percentileMs(10), spec.workload().queryMs()) / STEP_MS) * STEP_MS;
        double shortestMs = Math.max(holdMs - STEP_MS, spec.workload().queryMs());
        BurstSizing sizing = BurstSizing.of(spec.requests(), holdMs, shortestMs, deadlineMs);
        if (leaked == 0 && timedOut > 0) {
            sizing = sizing.atLeastAbove(spec.poolSize(), spec.requests(), spec.requests() - timedOut);
        }
        double admissionMs = BurstSizing.admissionMs(spec.requests(), handoverMs);
        boolean keepsUp = admissionMs <= deadlineMs;
        Integer size = keepsUp ? Integer.valueOf(sizing.poolSize()) : oneEach(spec);
        return new LittlesLaw(
                Math.round(throughputRps * 100) / 100.0,
                holds.meanMs(),
                size,
                keepsUp
                        ? turnsFormula(spec, sizing, holdMs, deadlineMs)
                        : admissionFormula(spec, admissionMs, deadlineMs),
                leaked > 0 ? leakAdvice(spec, size, deadlineMs) : sizeAdvice(spec, size, deadlineMs));
    }

    /** With a connection for each caller, none waits for a handover. */
    private static @Nullable Integer oneEach(RunSpec spec) {
        return spec.requests() <= Setting.POOL.max() ? spec.requests() : null;
    }

    private static String turnsFormula(RunSpec spec, BurstSizing sizing, double holdMs, int deadlineMs) {
        return String.format(
                Locale.ROOT,
                "ceil(callers / turns) = ceil(%d / %d) = %d, where a turn is a hold of %.2f ms that starts within %d ms",
                spec.requests(),
                sizing.turns(),
                sizing.poolSize(),
                holdMs,
                deadlineMs);
    }

    private static String admissionFormula(RunSpec spec, double admissionMs, int deadlineMs) {
        return String.format(
                Locale.ROOT,
                "admitting %d callers one after another can take %.1f ms, which is over %d ms, so none can afford to wait",
                spec.requests(),
                admissionMs,
                deadlineMs);
    }

    private static String leakAdvice(RunSpec spec, @Nullable Integer size, int deadlineMs) {
        String leak =
                "No pool size helps while connections leak: this pool of %d is empty after %d requests, and a larger one only later. "
                        .formatted(spec.poolSize(), spec.workload().callersUntilFailure(spec.poolSize()));
        return size == null
                ? leak + "Fix the leak first. " + noSize(spec, deadlineMs)
                : leak + "Fix the leak, and a pool of %d serves this burst.".formatted(size) + beyondTheLab(size);
    }

    private static String sizeAdvice(RunSpec spec, @Nullable Integer size, int deadlineMs) {
        return size == null
                ? noSize(spec, deadlineMs)
                : "A pool of %d gives every caller of this burst a connection within %d ms; this run had %d.%s"
                        .formatted(size, deadlineMs, spec.poolSize(), beyondTheLab(size));
    }

    private static String noSize(RunSpec spec, int deadlineMs) {
        return "No size meets this reliably, up to the lab's %d: just admitting %d callers can take over %d ms. Try a longer timeout or fewer callers."
                .formatted(Setting.POOL.max(), spec.requests(), deadlineMs);
    }

    private static String beyondTheLab(int size) {
        return size <= Setting.POOL.max()
                ? ""
                : " The lab goes up to %d, so try shorter holds or a longer timeout.".formatted(Setting.POOL.max());
    }
}
