package io.poolwatch.internal.chain;

import io.poolwatch.internal.upstream.Reactor;
import io.poolwatch.internal.upstream.Role;
import io.poolwatch.internal.upstream.Spring;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The {@code usingWhen} that a borrowed connection is on its way to, or has reached. What cannot be read is false. */
public final class UsingWhen {

    private final Link subscriber;
    private final boolean behindATimeout;

    private UsingWhen(Link subscriber, boolean behindATimeout) {
        this.behindATimeout = behindATimeout;
        this.subscriber = subscriber;
    }

    /** The first one below a borrower, unless something on the way may keep the connection in use after a cancel. */
    public static Optional<UsingWhen> below(Link borrower) {
        boolean timeout = false;
        // Each of Spring's transactions comes through here, so this does without a stream.
        Link link = borrower;
        for (int depth = 0; link != null && depth < Link.MAX_DEPTH; depth++, link = link.next()) {
            timeout |= link.operator().equals(Reactor.TIMEOUT_OPERATOR);
            if (link.role() == Role.RESOURCE) {
                return Optional.of(new UsingWhen(link, timeout));
            }
            boolean passable = switch (link.role()) {
                case PASSIVE, OPERATOR -> true;
                case FORWARDER -> Ownership.isTransparent(link);
                default -> false;
            };
            if (!passable) {
                break;
            }
        }
        return Optional.empty();
    }

    /** Whether a connection goes from this borrower to one with nothing between that could drop it. */
    public static boolean isRightBelow(Link borrower) {
        for (Link link : borrower.chain()) {
            Role role = link.role();
            if (role != Role.PASSIVE
                    && role != Role.FORWARDER
                    && !Reactor.MAPPING_OPERATORS.contains(link.operator())) {
                return role == Role.RESOURCE;
            }
        }
        return false;
    }

    /**
     * Whether this subscriber works inside one that has been cancelled, with nothing between that keeps a cancel back.
     * Reactor can lose a cancel that meets a subscription on another thread, and the work then goes on for nobody.
     */
    public static boolean hasCancelled(Link subscriber) {
        return hasCancelled(subscriber, forwarder -> true);
    }

    /** The same, where nothing else speaks against the work. A stranger's subscriber must then be seen to shield nothing. */
    public static boolean hasSurelyCancelled(Link subscriber) {
        return hasCancelled(subscriber, Ownership::isTransparent);
    }

    private static boolean hasCancelled(Link subscriber, Predicate<Link> trustsForwarder) {
        return subscriber.stream()
                .takeWhile(link -> link.role() == Role.CLOSURE || link.role().endsWithItsSubscriber())
                .takeWhile(link -> link.role() != Role.FORWARDER || trustsForwarder.test(link))
                .anyMatch(link -> link.role() == Role.CLOSURE && link.is(ObjectGraph.Attribute.CANCELLED));
    }

    /** A timeout that fires during the handover drops the connection, and its cancel may reach nobody. */
    public boolean isBehindATimeout() {
        return behindATimeout;
    }

    /** Whether its cleanups are those of Spring's transactions or of its client, and not the user's own. */
    public boolean isSprings() {
        return hasSpringsCleanup(subscriber);
    }

    static boolean hasSpringsCleanup(Link usingWhen) {
        Object cleanup = usingWhen.field(Reactor.CANCEL_CLEANUP_FIELD);
        return cleanup != null && usingWhen.graph.className(cleanup).startsWith(Spring.PACKAGE);
    }

    /** From then on it runs a cleanup however it ends. */
    public boolean hasItsResource() {
        return subscriber.is(ObjectGraph.Attribute.TERMINATED);
    }

    public boolean isCancelled() {
        return Reactor.CANCELLED_DEMAND.equals(subscriber.field(Reactor.DEMAND_FIELD));
    }

    /**
     * Whether this subscriber is seen to be no part of it, but of some other part of the same pipeline. Its own work and
     * its cleanups all lead to the subscriber right below it, so another's chain joins its chain further down.
     */
    public boolean isBeside(Link other) {
        Set<Object> others = Collections.newSetFromMap(new IdentityHashMap<>());
        other.stream().map(Link::node).forEach(others::add);
        Link next = subscriber.next();
        return next != null
                && !others.contains(next.node())
                && next.stream().map(Link::node).anyMatch(others::contains);
    }

    /** Whether its work has not begun, still runs, or has ended in a cancel or an error. */
    public boolean hasNotSucceeded() {
        Link closure = closure();
        return closure == null
                || (closure.field(Reactor.CLEANUP_FIELD) instanceof Integer cleanup
                        && cleanup != Reactor.CLEANUP_AFTER_SUCCESS);
    }

    /** Whether its cleanup after success or failure has run to its end. */
    public boolean isOver() {
        Link closure = closure();
        return closure != null && closure.is(ObjectGraph.Attribute.TERMINATED);
    }

    private @Nullable Link closure() {
        return subscriber.to(subscriber.field(Reactor.CLOSURE_FIELD));
    }
}
