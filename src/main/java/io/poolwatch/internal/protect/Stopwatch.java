package io.poolwatch.internal.protect;

/**
 * Times a wait that protection looks at on each of its ticks. Time in which the JVM stood still, as for a garbage
 * collection, is left out, since the borrower could do nothing in it. Its owner's monitor guards it.
 */
final class Stopwatch {

    /** A longer gap between two readings means that ticks were missed, and counts as this much. */
    private static final long LONGEST_STEP = Protection.TICK.multipliedBy(2).toNanos();

    private long lastRead;
    private long elapsed;

    Stopwatch(long now) {
        lastRead = now;
    }

    /** The nanoseconds that it has counted. */
    long read(long now) {
        elapsed += Math.min(now - lastRead, LONGEST_STEP);
        lastRead = now;
        return elapsed;
    }
}
