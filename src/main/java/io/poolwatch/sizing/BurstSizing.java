package io.poolwatch.sizing;

/**
 * The pool for callers that all arrive at once. It rests on what was offered, since the throughput that a pool achieved
 * only gives back that pool's size.
 *
 * @param poolSize a pool with which the last caller still gets a connection in time
 * @param turns how many callers one connection is counted on to begin serving before the deadline
 */
public record BurstSizing(int poolSize, int turns) {

    /** Between two holds, the pool validates the connection and hands it over. */
    private static final double HANDOVER_MS = 0.15;

    /** Timers fire a little late, and a collection stops them, so a turn that starts this close to the deadline does not count. */
    private static final double JITTER_MS = 3;

    /** The margin that is always there: this share of the deadline, up to so many milliseconds. */
    private static final double LEAST_MARGIN = 0.15;

    private static final double LEAST_MARGIN_MS = 10;

    /** The margin that is wanted, as a share of the deadline, and how much larger than the least pool it may make the answer. */
    private static final double WANTED_MARGIN = 0.3;

    private static final double ROOM_LIMIT = 1.34;

    /**
     * The margin is as wide as a pool of about a third more than the least can give. That least is the pool which serves
     * on a good day, when each hold takes {@code shortestHoldMs} and one follows another with no pause.
     */
    public static BurstSizing of(int callers, double holdMs, double shortestHoldMs, double deadlineMs) {
        double turnMs = holdMs + HANDOVER_MS;
        int largest = (int) (ROOM_LIMIT * fit(callers, shortestHoldMs, deadlineMs).poolSize);
        int wantedTurns = fit(callers, turnMs, deadlineMs * (1 - WANTED_MARGIN)).turns;
        int affordableTurns = (callers + largest - 1) / largest;
        int safeTurns = fit(
                        callers,
                        turnMs,
                        deadlineMs - Math.max(JITTER_MS, Math.min(LEAST_MARGIN_MS, deadlineMs * LEAST_MARGIN)))
                .turns;
        return withTurns(callers, Math.min(safeTurns, Math.max(wantedTurns, affordableTurns)));
    }

    /**
     * How long one thread needs to admit these callers, however large the pool. It hands over one connection at a time,
     * and a machine that was measured to be fast is not counted on to stay so.
     */
    public static double admissionMs(int callers, double measuredHandoverMs) {
        return callers * Math.max(HANDOVER_MS, measuredHandoverMs) + JITTER_MS;
    }

    /** A pool on which callers did time out is too small, whatever the arithmetic says. Go by the turns that it made. */
    public BurstSizing atLeastAbove(int failedPool, int callers, int served) {
        if (poolSize > failedPool) {
            return this;
        }
        return withTurns(callers, Math.max(1, served / failedPool));
    }

    private static BurstSizing withTurns(int callers, int turns) {
        return new BurstSizing((callers + turns - 1) / turns, turns);
    }

    private static BurstSizing fit(int callers, double turnMs, double deadlineMs) {
        for (int turns = callers; turns > 1; turns--) {
            BurstSizing sizing = withTurns(callers, turns);
            // The connections are handed out one after another, so the last begins each of its turns that much later.
            double lastStartMs = (sizing.poolSize - 1) * HANDOVER_MS + (turns - 1) * turnMs;
            if (lastStartMs <= deadlineMs) {
                return sizing;
            }
        }
        return withTurns(callers, 1);
    }
}
