package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.upstream.Drivers;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the {@link Session} of each physical connection, for as long as it is not collected. */
public final class Sessions {

    /** Past this many physical connections, each borrow of a further one starts with no memory. */
    private static final int MAX_SESSIONS = 100_000;

    /** It goes by identity, since a wrapper's {@code equals} is the user's code. */
    private static final class Key extends WeakReference<Object> {

        private final int hash;

        Key(Object connection, ReferenceQueue<Object> queue) {
            super(connection, queue);
            hash = System.identityHashCode(connection);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return this == other || (other instanceof Key key && get() != null && key.refersTo(get()));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    /** Looks a key up, at less cost than another weak reference. A map asks the probe whether the two are equal. */
    private record Probe(Object connection) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && key.refersTo(connection);
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(connection);
        }
    }

    private final Map<Object, Session> known = new ConcurrentHashMap<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    Session of(Object physical) {
        Session session = known.get(new Probe(physical));
        if (session != null) {
            return session;
        }
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            known.remove(gone);
        }
        Key key = new Key(physical, collected);
        Session fresh = new Session(key, Drivers.of(physical));
        return known.size() < MAX_SESSIONS ? known.computeIfAbsent(key, first -> fresh) : fresh;
    }

    /** The connections that no lease has: idle in the pool, or on their way to a borrower. */
    public List<Session> unlent() {
        return known.values().stream().filter(session -> !session.isLent()).toList();
    }
}
