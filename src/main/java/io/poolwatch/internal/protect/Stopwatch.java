package io.poolwatch.internal.protect;

/**
 * Times a wait that protection looks at on each of its ticks. Time in which the JVM stood still, as for a garbage
 * collection, is left out, since the borrower could do nothing in it. Its owner's monitor guards it.
 */
final class Stopwatch {

    /** A longer gap between two readings is a pause. If the one before was one too, it counts as this much. */
    private static final long LONGEST_STEP = Protection.TICK.multipliedBy(2).toNanos();

    private long lastRead;
    private long elapsed;
    private boolean justPaused;

    Stopwatch(long now) {
        lastRead = now;
    }

    /** The nanoseconds that it has counted. A thread that was held up may come with a time that has been counted. */
    long read(long now) {
        long step = now - lastRead;
        if (step > 0) {
            boolean paused = step > LONGEST_STEP;
            elapsed += paused && !justPaused ? 0 : Math.min(step, LONGEST_STEP);
            justPaused = paused;
            lastRead = now;
        }
        return elapsed;
    }
}
