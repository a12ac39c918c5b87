package io.poolwatch.app.dump;

import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * A dump's file, and what is known of when its service stopped. A dump is stamped after the collection that precedes it,
 * while the service already stands still. If that pause counted as waiting, a busy pool would look hung.
 *
 * @param begunAt when the JVM set about the dump, if we asked for it
 */
public record DumpSource(Path file, Optional<Instant> begunAt) {

    /** The pause is taken to last at least this long, plus a time for each object. */
    private static final long PAUSE_MILLIS = 100;

    private static final double PAUSE_MILLIS_PER_OBJECT = 0.0003;

    /** A file that somebody else took. */
    public static DumpSource given(Path file) {
        return new DumpSource(file, Optional.empty());
    }

    /** Until when the service is taken to have run. Like the stamp, it is in milliseconds since the epoch. */
    long ranUntil(long stamp, int objects) {
        long estimate = stamp - PAUSE_MILLIS - Math.round(PAUSE_MILLIS_PER_OBJECT * objects);
        return Math.min(estimate, begunAt.map(Instant::toEpochMilli).orElse(estimate));
    }
}
