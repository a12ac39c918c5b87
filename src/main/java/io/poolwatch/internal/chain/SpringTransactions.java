package io.poolwatch.internal.chain;

import io.poolwatch.internal.upstream.Reactor;
import io.poolwatch.internal.upstream.Role;
import io.poolwatch.internal.upstream.Spring;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads from a pipeline how Spring's reactive transactions stand. */
public final class SpringTransactions {

    private SpringTransactions() {}

    /**
     * Whether Spring borrowed inside a transaction, and the outermost such transaction has ended. Its transactions share
     * one context, in which a cancel makes it lose track of which connection is whose. Whatever it did, nothing of its
     * own uses a connection after that end.
     */
    public static boolean isLeftBehind(Link borrower) {
        Link outermost = null;
        for (Link link : borrower.chain()) {
            if (contextsOf(link).filter(List::isEmpty).isPresent()) {
                return outermost != null
                        && UsingWhen.hasSpringsCleanup(outermost)
                        && (outermost.is(ObjectGraph.Attribute.CANCELLED)
                                || outermost.is(ObjectGraph.Attribute.TERMINATED))
                        && hasNoCallbacks(borrower);
            }
            if (link.role() == Role.CLOSURE) {
                outermost = link;
            } else if (!link.role().endsWithItsSubscriber()) {
                return false;
            }
        }
        return false;
    }

    /**
     * Whether no callback of the user's is registered with the borrower's transaction. Only such a callback can keep
     * Spring waiting between a cancel and its rollback.
     */
    public static boolean hasNoCallbacks(Link borrower) {
        ObjectGraph graph = borrower.graph;
        return contextsOf(borrower).orElse(List.of()).stream()
                .filter(context -> graph.members(context).stream()
                        .anyMatch(member -> member.name().equals(Spring.CALLBACKS_FIELD)))
                .anyMatch(context -> areAllSprings(graph, graph.field(context, Spring.CALLBACKS_FIELD)));
    }

    /**
     * Whether the cleanup to which a commit's or a rollback's subscriber belongs has ended, the user's callbacks
     * included. Spring runs all of a cleanup inside one {@code flatMap}, which is thus the last on the way to its end.
     */
    public static boolean hasCleanupEnded(Link subscriber) {
        Link step = null;
        for (Link link : subscriber.chain()) {
            if (link.className().equals(Reactor.FLAT_MAP_INNER)) {
                step = link;
            } else if (link.className().equals(Reactor.CANCEL_CLEANUP) || link.role() == Role.SHIELD) {
                return step != null && step.is(ObjectGraph.Attribute.TERMINATED);
            }
        }
        return false;
    }

    /** Whether both borrowers work in one context, as a transaction and those inside it do. */
    public static boolean shareAContext(Link one, Link other) {
        List<Object> others = contextsOf(other).orElse(List.of());
        return contextsOf(one).orElse(List.of()).stream().anyMatch(others::contains);
    }

    private static boolean areAllSprings(ObjectGraph graph, @Nullable Object callbacks) {
        return callbacks == null
                || graph.elements(callbacks)
                        .filter(all -> all.stream()
                                .allMatch(callback -> graph.className(callback).startsWith(Spring.R2DBC)))
                        .isPresent();
    }

    /** The transactions' contexts that a subscriber works in, or nothing if it does not say. */
    private static Optional<List<Object>> contextsOf(Link subscriber) {
        ObjectGraph graph = subscriber.graph;
        return Optional.ofNullable(subscriber.attribute(ObjectGraph.Attribute.CONTEXT))
                .flatMap(graph::elements)
                .map(values -> values.stream()
                        .filter(value -> graph.className(value).equals(Spring.TRANSACTION_CONTEXT))
                        .toList());
    }
}
