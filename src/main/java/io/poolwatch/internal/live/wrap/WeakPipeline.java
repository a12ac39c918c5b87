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
 * pipeline read in each round, a leak might never be proven. So what cannot change while a lease stands still is read
 * once and remembered. A {@code usingWhen} can change with no sign on the connection, and is read each time.
 */
public final class WeakPipeline extends WeakReference<Object> {

    private static final long NEVER = -1;

    /** The identity hash of the last subscriber, and the lease's progress when that was read. */
    private record End(int hash, long progress) {}

    private static final End UNREAD = new End(0, NEVER);

    /** The lease's progress when no operator was found to have rows left. */
    private volatile long drainedAt = NEVER;

    private volatile End end = UNREAD;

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
        long progress = holder.activity().progress();
        WorkTracker tracker = progress == drainedAt ? null : tracker();
        boolean buffered = tracker != null && tracker.hasRowsInBuffer();
        if (!buffered && !holder.custody().managed()) {
            drainedAt = progress;
        }
        return buffered;
    }

    /** Whether its last subscriber may be among those with these identity hashes. Chains that meet end alike. */
    public boolean mayEndIn(Set<Integer> hashes, LeaseView holder) {
        if (holder.custody().managed()) {
            return true;
        }
        long progress = holder.activity().progress();
        WorkTracker tracker = end.progress() == progress ? null : tracker();
        if (tracker != null) {
            Link last = tracker.borrower().stream().reduce(tracker.borrower(), (upper, lower) -> lower);
            end = new End(System.identityHashCode(last.node()), progress);
        }
        return hashes.contains(end.hash());
    }
}
