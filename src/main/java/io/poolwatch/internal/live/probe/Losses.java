package io.poolwatch.internal.live.probe;

import io.poolwatch.Loss;
import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.SpringTransactions;
import io.poolwatch.internal.chain.UsingWhen;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.wrap.WeakPipeline;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.poolwatch.internal.upstream.Spring;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Proves from a holder's pipeline that a framework has lost its connection. No time limit and no collection is needed. */
public final class Losses {

    /** A holder waits no longer than this for the cleanup of a sibling, whose socket may be dead. */
    private static final long SIBLING_PATIENCE = Duration.ofSeconds(5).toNanos();

    private Losses() {}

    /** The loss of this holder. The list has all the pool's holders, since another's cleanup may yet return this one. */
    public static Optional<Loss> of(LeaseView holder, List<LeaseView> holders) {
        return WeakPipeline.of(holder.lease())
                .flatMap(pipeline -> pipeline.refersTo(null) ? lastShown(holder) : shownBy(pipeline, holder))
                .filter(loss -> loss != Loss.NESTED_TRANSACTION || !mayYetBeClosed(holder, holders));
    }

    /** The pipeline has been collected, so what it showed last stands. */
    private static Optional<Loss> lastShown(LeaseView holder) {
        return Optional.ofNullable(holder.loss()).or(() -> collected(holder));
    }

    /**
     * Whether Spring still waits for a call such as a rollback on another connection of the same context, after which its
     * cleanup may close this one. A holder with an open transaction is not waited for, since its locks may be what holds that
     * call up.
     */
    private static boolean mayYetBeClosed(LeaseView holder, List<LeaseView> holders) {
        if (holder.confirmedLeak() || holder.transaction().isOpen() || holder.idleNanos() > SIBLING_PATIENCE) {
            return false;
        }
        WorkTracker own = WorkTracker.of(holder.lease());
        return own != null
                && holders.stream()
                        .filter(other -> other.activity().inCommand() && other.scope() == holder.scope())
                        .flatMap(other -> Stream.ofNullable(WorkTracker.of(other.lease())))
                        .anyMatch(other -> SpringTransactions.shareAContext(own.borrower(), other.borrower()));
    }

    private static Optional<Loss> shownBy(WeakPipeline pipeline, LeaseView holder) {
        Scope unread = scopeThatLeftRows(holder, pipeline);
        if (unread == null && !holder.custody().managed()) {
            return Optional.empty();
        }
        WorkTracker tracker = pipeline.tracker();
        if (tracker == null) {
            return Optional.ofNullable(holder.loss());
        }
        if (unread != null && isInAbandonedStream(holder, unread, tracker)) {
            return Optional.of(Loss.ABANDONED_STREAM);
        }
        // During the handover a usingWhen may be cancelled and lack its resource, and is about to get it.
        boolean atRest = !holder.running() && holder.inUserCode() == null;
        if (!holder.custody().managed() || !atRest) {
            return Optional.empty();
        }
        return UsingWhen.below(tracker.borrower())
                .flatMap(usingWhen -> lostBy(usingWhen, holder, tracker)
                        .or(() -> usingWhen.isSprings() && SpringTransactions.isLeftBehind(tracker.borrower())
                                ? Optional.of(Loss.NESTED_TRANSACTION)
                                : Optional.empty()));
    }

    /**
     * A {@code usingWhen} that is cancelled without its resource either never gets it, or cancels its work before that
     * begins. That a timeout has kept the resource from it shows only once the leak is proven.
     */
    private static Optional<Loss> lostBy(UsingWhen usingWhen, LeaseView holder, WorkTracker tracker) {
        if (usingWhen.hasItsResource()) {
            return tracker.isSpringTransaction()
                            && usingWhen.isSprings()
                            && hasSpringGivenUp(usingWhen, holder, tracker)
                    ? Optional.of(Loss.NESTED_TRANSACTION)
                    : Optional.empty();
        }
        boolean timedOut = usingWhen.isBehindATimeout()
                && holder.leaked()
                && !holder.activity().wasUsed();
        return timedOut || usingWhen.isCancelled() ? Optional.of(Loss.DROPPED_TRANSACTION) : Optional.empty();
    }

    /** Nested transactions share one context, in which the cleanup of one can make that of the other fail at any step. */
    private static boolean hasSpringGivenUp(UsingWhen usingWhen, LeaseView holder, WorkTracker tracker) {
        if (!usingWhen.isCancelled()) {
            return usingWhen.isOver();
        }
        return holder.transaction().isOpen()
                ? SpringTransactions.hasNoCallbacks(tracker.borrower())
                : tracker.transactionEnder()
                        .filter(SpringTransactions::hasCleanupEnded)
                        .isPresent();
    }

    /** Spring always cleans up what reaches its {@code usingWhen}, unless its transactions are nested. */
    private static Optional<Loss> collected(LeaseView holder) {
        boolean springs = holder.custody().managed()
                && holder.origins().isFrameworks()
                && holder.origins().isSpring();
        if (springs && holder.facts().sql().isEmpty() && holder.activity().progress() <= 2) {
            return Optional.of(Loss.DROPPED_TRANSACTION);
        }
        return holder.origins().cleanedUpBySpring() ? Optional.of(Loss.NESTED_TRANSACTION) : Optional.empty();
    }

    /** The holder's scope, if that has ended while the holder has rows that nobody asks for. */
    private static @Nullable Scope scopeThatLeftRows(LeaseView holder, WeakPipeline pipeline) {
        WaitState state = holder.activity().waitsFor();
        boolean left = holder.scopeEnd() != null
                && (state == WaitState.READER || (state == WaitState.NOTHING && pipeline.hasRowsInBuffer(holder)));
        return left ? holder.scope() : null;
    }

    /** Behind a coroutine the way to the stream cannot be seen, but rows that nobody asks for can. */
    private static boolean isInAbandonedStream(LeaseView holder, Scope scope, WorkTracker tracker) {
        Optional<Link> barrier = tracker.borrower().stream()
                .filter(link -> link.className().equals(Spring.BARRIER))
                .findFirst();
        if (!scope.wasStreamCancelled()) {
            // A filter or a gateway may write a stream past the handlers, where nobody has noted it.
            barrier.ifPresent(found -> scope.abandonIfNeverWritten(found.node()));
        }
        return scope.hasAbandonedStream()
                && (barrier.isPresent()
                        || holder.origins().isCoroutine()
                        || holder.origins().isJooq());
    }
}
