package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.live.ledger.Grant;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import java.lang.ref.WeakReference;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The inspector's weak hold on one borrower's pipeline.
 *
 * <p>To read a weak reference keeps its object alive through any concurrent collection that is under way. Were the
 * pipeline read in each round, a leak might never be proven. So while a lease stands still, the pauses between readings
 * grow with its idle time, and soon outlast a collection. A {@code usingWhen} may need a rescue at any moment, with no
 * sign on the connection, and is read each time.
 */
public final class WeakPipeline extends WeakReference<Object> {

    /** A reading holds until the lease's idle time has grown by this factor. */
    private static final double BACKOFF = 1.25;

    /**
     * What the pipeline showed, and how its lease stood then.
     *
     * @param end the identity hash of its last subscriber
     */
    private record Reading(boolean rowsInBuffer, int end, long progress, long idleNanos, boolean scopeEnded) {

        boolean holdsFor(LeaseView holder) {
            return !rowsInBuffer
                    && progress == holder.activity().progress()
                    && scopeEnded == (holder.scopeEnd() != null)
                    && holder.idleNanos() < BACKOFF * idleNanos;
        }
    }

    private volatile @Nullable Reading last;

    WeakPipeline(WorkTracker tracker) {
        super(tracker);
    }

    /** Nothing if the lease is not out. */
    public static Optional<WeakPipeline> of(Lease lease) {
        Grant grant = lease.grant();
        return grant != null && grant.handle() instanceof WeakPipeline pipeline
                ? Optional.of(pipeline)
                : Optional.empty();
    }

    /** Null once nobody can use the connection any more. */
    public @Nullable WorkTracker tracker() {
        return (WorkTracker) get();
    }

    /** Whether an operator has read all rows from the driver, and keeps the connection until it has passed them on. */
    public boolean hasRowsInBuffer(LeaseView holder) {
        if (holder.custody().managed()) {
            WorkTracker tracker = tracker();
            return tracker != null && tracker.hasRowsInBuffer();
        }
        return read(holder).filter(Reading::rowsInBuffer).isPresent();
    }

    /** Whether its last subscriber may be among those with these identity hashes. Chains that meet end alike. */
    public boolean mayEndIn(Set<Integer> hashes, LeaseView holder) {
        return holder.custody().managed()
                || read(holder)
                        .filter(reading -> hashes.contains(reading.end()))
                        .isPresent();
    }

    private Optional<Reading> read(LeaseView holder) {
        Reading reading = last;
        if (reading == null || !reading.holdsFor(holder)) {
            WorkTracker tracker = tracker();
            if (tracker == null) {
                return Optional.empty();
            }
            Link end = tracker.borrower().stream().reduce(tracker.borrower(), (upper, lower) -> lower);
            reading = new Reading(
                    tracker.hasRowsInBuffer(),
                    System.identityHashCode(end.node()),
                    holder.activity().progress(),
                    holder.idleNanos(),
                    holder.scopeEnd() != null);
            last = reading;
        }
        return Optional.of(reading);
    }
}
