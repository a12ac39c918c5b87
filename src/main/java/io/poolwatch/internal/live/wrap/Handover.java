package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.live.ledger.Grant;
import io.poolwatch.internal.live.ledger.Lease;
import io.r2dbc.spi.Connection;
import org.jspecify.annotations.Nullable;

/**
 * A connection as the pool has given it out.
 *
 * @param physical the driver's own connection, or the innermost wrapper that does not say what it wraps
 */
public record Handover(Lease lease, Grant grant, Connection physical) {

    /** The pool's own handle. */
    public Connection connection() {
        return (Connection) grant.connection();
    }

    public Session session() {
        return (Session) grant.slot();
    }

    /** Null once nobody can use the connection any more. */
    public @Nullable WorkTracker tracker() {
        return (WorkTracker) grant.handle().get();
    }

    /** Unlike a call of {@link #tracker}, asking this keeps nothing from being collected. */
    public boolean isUnreachable() {
        return grant.handle().refersTo(null);
    }
}
