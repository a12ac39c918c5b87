package io.poolwatch.internal.live.ledger;

import io.poolwatch.internal.facts.Origin;
import org.jspecify.annotations.Nullable;

/** What a report can say of a scope. It is read only when needed, on any thread, and never under a lock. */
public interface ScopeDetails {

    String label();

    /** Something that is equal only for scopes with the same label and handler, and quicker to get. Null if there is no such thing. */
    default @Nullable Object kind() {
        return null;
    }

    /** The user's method that handles the request or task. */
    default Origin handler() {
        return Origin.UNKNOWN;
    }

    default @Nullable String traceId() {
        return null;
    }
}
