package io.poolwatch.internal.facts;

import java.util.List;
import java.util.function.Supplier;

/**
 * All that is known of the code behind one borrow. Most users never call {@code create()} themselves, so there are
 * several places to look, and {@link #best} takes the most exact that shows any of their code.
 *
 * @param site the caller of {@code create()}
 * @param caller the caller of a repository or a client, which an adapter put in the borrow's context
 * @param later the transactional method, or the code that made the first statement
 * @param consumer the name of the last subscriber that could be seen below the borrow, or blank
 * @param cleanedUpBySpring its return is up to a cleanup of Spring's own, and none of the user's
 * @param inPipeline the user's code nearest to the borrow among its subscribers, looked for only if nothing else is known
 * @param canceller the nearest such operator below the borrow, looked for only after a cancel or a loss
 */
public record Origins(
        Origin site,
        Origin caller,
        Origin later,
        String consumer,
        boolean cleanedUpBySpring,
        Origin inPipeline,
        Canceller canceller) {

    public static final Origins UNKNOWN = new Origins(Origin.UNKNOWN, Origin.UNKNOWN, Origin.UNKNOWN, "");

    private static final String JOOQ = "org.jooq.";

    /** An operator that cancels its sources of its own accord. */
    public enum Canceller {
        NONE,
        ZIP,
        TIMEOUT,
        RACE
    }

    public Origins(Origin site, Origin caller, Origin later, String consumer) {
        this(site, caller, later, consumer, false, Origin.UNKNOWN, Canceller.NONE);
    }

    public Origins withLater(Origin learned) {
        return new Origins(site, caller, learned, consumer, cleanedUpBySpring, inPipeline, canceller);
    }

    public Origins withConsumer(String className) {
        return new Origins(site, caller, later, className, cleanedUpBySpring, inPipeline, canceller);
    }

    public Origins withSpringsCleanup() {
        return new Origins(site, caller, later, consumer, true, inPipeline, canceller);
    }

    public Origins withInPipeline(Origin found) {
        return new Origins(site, caller, later, consumer, cleanedUpBySpring, found, canceller);
    }

    public Origins withCanceller(Canceller found) {
        return new Origins(site, caller, later, consumer, cleanedUpBySpring, inPipeline, found);
    }

    /** Whether a framework called {@code create()}, so that the user's code has no say in the return. */
    public boolean isFrameworks() {
        boolean adapted = cleanedUpBySpring || caller != Origin.UNKNOWN || later != Origin.UNKNOWN;
        return (site.isFramework() || (site == Origin.SKIPPED && adapted))
                && later.line().isEmpty();
    }

    /** Whether a line might have been known, had it been taken. */
    public boolean wasSkipped() {
        boolean springAlone = later == Origin.UNKNOWN && site.isFramework() && isSpring();
        return caller == Origin.SKIPPED || (caller == Origin.UNKNOWN && (site == Origin.SKIPPED || springAlone));
    }

    /** Whether nothing names its code but its scope, as with call sites off. */
    public boolean isNameless() {
        return site == Origin.UNKNOWN
                && caller == Origin.UNKNOWN
                && later == Origin.UNKNOWN
                && inPipeline == Origin.UNKNOWN;
    }

    public boolean isSpring() {
        return cleanedUpBySpring || site.passesThrough("org.springframework.") || caller != Origin.UNKNOWN;
    }

    public boolean isJooq() {
        return consumer.startsWith(JOOQ) || site.passesThrough(JOOQ);
    }

    public boolean isCoroutine() {
        return consumer.startsWith("kotlinx.coroutines.");
    }

    /** The handler of its scope, and then its pipeline, are the last resort. */
    public Origin best(Supplier<Origin> handler) {
        for (Origin origin : List.of(site, caller, later)) {
            if (origin.line().isPresent()) {
                return origin;
            }
        }
        for (Origin origin : List.of(later, site, caller)) {
            if (origin.frame().isPresent()) {
                return origin;
            }
        }
        Origin handles = handler.get();
        return handles.frame().isEmpty() && inPipeline.frame().isPresent() ? inPipeline : handles;
    }
}
