package io.poolwatch.internal.live.probe;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.Meeting;
import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.live.inspect.PoolProbe;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.wrap.ScopeSubscriber;
import io.poolwatch.internal.live.wrap.WeakPipeline;
import io.poolwatch.internal.live.wrap.WorkTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the holders that wait for another connection.
 *
 * <p>The subscribers below a holder and below a waiter meet if both are in one pipeline. How they meet tells nesting
 * from a mere fan-out: a nested borrow comes in by an operator's inner subscriber, while the holder feeds that operator
 * from above. Where the chain is broken, as by {@code block()} or a coroutine, only the circumstances are left, and
 * the finding is no more than likely.
 */
public final class Nesting {

    /** This many waiters are enough for a diagnosis. */
    private static final int MAX_WAITERS = 20_000;

    /** Of those whose chain is broken, this many. */
    private static final int MAX_STRAYS = 2_000;

    /** Room is made for so many subscribers of each waiter, since growing the map costs more than the walks. */
    private static final int USUAL_LINKS = 8;

    /** A borrow that a holder sets off comes within this time of the holder's last statement. */
    private static final long SOON = Duration.ofSeconds(1).toNanos();

    /** A waiter, and the subscriber from which its chain comes to a link. That is null at the chain's first. */
    private record Entry(Lease waiter, @Nullable Link from) {}

    /** A waiter whose chain does not reach a scope. */
    private record Stray(Lease waiter, boolean awaited) {}

    private final IdentityHashMap<Object, Entry> belowWaiters;
    private final List<Stray> strays = new ArrayList<>();

    /** The identity hash of the last subscriber of each waiter's chain. */
    private final Set<Integer> ends = new HashSet<>();

    /** The waiters whose chain reaches a scope. */
    private final Map<Scope, Set<Lease>> attached = new HashMap<>();

    private Nesting(List<Lease> waiters) {
        belowWaiters = new IdentityHashMap<>(USUAL_LINKS * Math.min(MAX_WAITERS, waiters.size()));
        waiters.stream().limit(MAX_WAITERS).forEach(this::follow);
    }

    /** For each of these holders that waits for a connection, one such borrow. */
    static Map<Lease, PoolProbe.Nested> find(List<LeaseView> holders, List<Lease> waiters, long now) {
        Nesting nesting = new Nesting(waiters);
        Map<Lease, PoolProbe.Nested> nested = new HashMap<>();
        for (LeaseView holder : holders) {
            nesting.byPipeline(holder)
                    .or(() -> nesting.byCircumstance(holder, now))
                    .ifPresent(found -> nested.put(holder.lease(), found));
        }
        return nested;
    }

    private void follow(Lease waiter) {
        Link from = null;
        boolean reachesScope = false;
        for (Link link : Link.from(waiter.subscriber())) {
            Entry earlier = belowWaiters.putIfAbsent(link.node(), new Entry(waiter, from));
            if (earlier != null) {
                if (attachedTo(earlier.waiter().scope()).contains(earlier.waiter())) {
                    attach(waiter);
                }
                return;
            }
            reachesScope |= link.node() instanceof ScopeSubscriber;
            from = link;
        }
        if (from != null) {
            ends.add(System.identityHashCode(from.node()));
        }
        if (reachesScope) {
            attach(waiter);
        } else if (from != null && strays.size() < MAX_STRAYS) {
            strays.add(new Stray(waiter, from.isAwaited()));
        }
    }

    private void attach(Lease waiter) {
        Scope scope = waiter.scope();
        if (scope != null) {
            attached.computeIfAbsent(scope, first -> new LinkedHashSet<>()).add(waiter);
        }
    }

    private Set<Lease> attachedTo(@Nullable Scope scope) {
        return scope == null ? Set.of() : attached.getOrDefault(scope, Set.of());
    }

    private Optional<PoolProbe.Nested> byPipeline(LeaseView holder) {
        WorkTracker tracker = WeakPipeline.of(holder.lease())
                .filter(pipeline -> pipeline.mayEndIn(ends, holder))
                .map(WeakPipeline::tracker)
                .orElse(null);
        Link from = null;
        for (Link link : tracker == null ? List.<Link>of() : tracker.borrower().chain()) {
            Entry entry = belowWaiters.get(link.node());
            if (entry != null) {
                Meeting meeting = new Meeting(from, entry.from());
                if (meeting.isNesting()) {
                    return Optional.of(new PoolProbe.Nested(entry.waiter(), true));
                }
                return mayWaitFor(holder, meeting, entry.waiter())
                        ? Optional.of(new PoolProbe.Nested(entry.waiter(), false))
                        : Optional.empty();
            }
            from = link;
        }
        return Optional.empty();
    }

    private static boolean mayWaitFor(LeaseView holder, Meeting meeting, Lease waiter) {
        boolean setOff =
                meeting.isFedByTheHolder() && waiter.askedAt() >= holder.lease().grantedAt();
        return (holder.transaction().isOpen() && meeting.isInJooqsCallback())
                || (isReading(holder) && (setOff || meeting.isInStep()));
    }

    /** A waiter outside the holder's scope is taken by one holder only. */
    private Optional<PoolProbe.Nested> byCircumstance(LeaseView holder, long now) {
        for (Iterator<Stray> each = strays.iterator(); each.hasNext(); ) {
            Stray stray = each.next();
            if (sharesScope(holder, stray.waiter()) || isSetOffBy(holder, stray, now)) {
                each.remove();
                return Optional.of(new PoolProbe.Nested(stray.waiter(), false));
            }
        }
        return holder.custody().attached()
                ? Optional.empty()
                : attachedTo(holder.scope()).stream()
                        .filter(waiter -> sharesScope(holder, waiter))
                        .findFirst()
                        .map(waiter -> new PoolProbe.Nested(waiter, false));
    }

    /** Borrows from one line in one scope are a fan-out, unless the holder has rows that it does not read. */
    private static boolean sharesScope(LeaseView holder, Lease waiter) {
        return holder.scope() != null
                && holder.scope() == waiter.scope()
                && waiter.askedAt() >= holder.lease().grantedAt()
                && (isReading(holder) || !isSamePlace(holder, waiter));
    }

    private static boolean isSetOffBy(LeaseView holder, Stray stray, long now) {
        Lease waiter = stray.waiter();
        if (waiter.scope() != null
                || waiter.askedAt() < holder.lease().grantedAt()
                || waiter.askedAt() > now - holder.idleNanos() + SOON
                || isSamePlace(holder, waiter)) {
            return false;
        }
        Optional<String> holdersClass = holder.origin().frame().map(Frame::simpleClassName);
        boolean sameClass = holdersClass.isPresent()
                && holdersClass.equals(waiter.origin().frame().map(Frame::simpleClassName));
        // A request that has completed waits for nothing. One that failed or was cancelled may have left a thread
        // blocked.
        ScopeEnd end = holder.scopeEnd();
        boolean mayStillRun = holder.scope() != null && (end == null || end.outcome() != ScopeEnd.How.COMPLETED);
        return mayStillRun ? stray.awaited() || sameClass : stray.awaited() && sameClass;
    }

    private static boolean isSamePlace(LeaseView holder, Lease waiter) {
        Frame place = holder.origin().frame().orElse(null);
        return place != null
                && place.line() > 0
                && waiter.origin().frame().filter(place::equals).isPresent();
    }

    private static boolean isReading(LeaseView holder) {
        return holder.activity().waitsFor() == WaitState.READER;
    }
}
