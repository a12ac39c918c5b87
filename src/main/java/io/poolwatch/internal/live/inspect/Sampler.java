package io.poolwatch.internal.live.inspect;

import io.poolwatch.internal.facts.Abandoned;
import io.poolwatch.internal.facts.Blockage;
import io.poolwatch.internal.facts.BusyLoop;
import io.poolwatch.internal.facts.DriverState;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.NestedBorrow;
import io.poolwatch.internal.facts.OwnCancel;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.live.inspect.PoolProbe.SessionView;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.LedgerView;
import io.poolwatch.internal.sql.Dialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import reactor.core.scheduler.Schedulers;

/**
 * Says what each holder waits for, and since when. The ledger knows about statements and demand. For a lease that is
 * no longer young, this also looks at its thread, its pipeline and its driver. The {@link Diagnostician} guards it.
 */
final class Sampler {

    /** Nearly all leases end before this age, and cost no more than their view. */
    private static final long YOUNG = Duration.ofMillis(100).toNanos();

    /** The waiters' pipelines are walked at most once in this time. */
    private static final long NESTING_FRESH = Duration.ofMillis(250).toNanos();

    /** Of so many nested borrows with no origin, the pipeline is searched for one each time. */
    private static final int MAX_SEARCHED = 20;

    /** A thread that is seen blocked again within this time has only gone on to its next row. */
    private static final long BETWEEN_BLOCKS = Duration.ofMillis(250).toNanos();

    /** A state, the progress that was last seen in it, and since when both have been so. */
    private record Spell(WaitState state, long progress, long since, long seenAt) {}

    private final PoolProbe pool;
    private final ThreadProbe threads = new ThreadProbe();
    private final DriverWatch drivers = new DriverWatch(threads);
    private Map<Lease, Spell> spells = Map.of();
    private Map<Lease, PoolProbe.Nested> nested = Map.of();
    private long nestedAt;
    private boolean nestedKnown;

    Sampler(PoolProbe pool) {
        this.pool = pool;
    }

    List<Sighting> holders(LedgerView view) {
        findNesting(view);
        drivers.forgetOld(view.now());
        Set<Thread> inUserCode = view.holders().stream()
                .map(lease -> lease.inUserCode())
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        Map<Lease, Spell> next = new HashMap<>();
        List<Sighting> holders = new ArrayList<>(view.holders().size());
        for (LeaseView lease : view.holders()) {
            if (lease.ageNanos() < YOUNG) {
                holders.add(Sighting.of(lease));
            } else if (lease.leaked()) {
                holders.add(withItsSession(lease));
            } else {
                if (!spells.containsKey(lease.lease())) {
                    findOrigin(lease.lease());
                }
                Sighting holder = examine(lease, inUserCode, view.now());
                Spell spell = follow(holder, view.now());
                next.put(lease.lease(), spell);
                holders.add(holder.lasting(spell.state() == holder.waitsFor() ? view.now() - spell.since() : 0));
            }
        }
        spells = next;
        return holders;
    }

    /** An event loop that is blocked although no lease shows it, which keeps connections from being handed over. */
    Optional<Blockage> blockageOf(List<SessionView> sessions, long now) {
        return sessions.stream()
                .flatMap(session -> session.eventLoop().stream())
                .distinct()
                .flatMap(loop -> threads.blockage(loop, now).stream())
                .findFirst();
    }

    private void findNesting(LedgerView view) {
        if (view.waiters().isEmpty()) {
            nested = Map.of();
            nestedKnown = false;
        } else if (!nestedKnown || view.now() - nestedAt >= NESTING_FRESH) {
            List<LeaseView> candidates = view.holders().stream()
                    .filter(lease -> lease.ageNanos() >= YOUNG && lease.state() == LeaseState.OUT && !lease.leaked())
                    .filter(lease -> lease.activity().waitsFor() == WaitState.NOTHING
                            || lease.activity().waitsFor() == WaitState.READER)
                    .toList();
            nested = candidates.isEmpty() ? Map.of() : pool.nestedBorrows(candidates, view.waiters(), view.now());
            nested.values().stream().limit(MAX_SEARCHED).forEach(borrow -> findOrigin(borrow.waiter()));
            nestedKnown = !candidates.isEmpty();
            nestedAt = view.now();
        }
    }

    private void findOrigin(Lease lease) {
        if (lease.origin().frame().isEmpty()) {
            pool.searchPipeline(lease);
        }
    }

    private Sighting withItsSession(LeaseView lease) {
        return Sighting.of(lease).on(DriverState.ofSession(pool.sessionId(lease.lease())));
    }

    private Sighting examine(LeaseView lease, Set<Thread> inUserCode, long now) {
        Sighting plain = withItsSession(lease);
        Optional<Blockage> own =
                Optional.ofNullable(lease.inUserCode()).flatMap(thread -> threads.blockage(thread, now));
        if (own.isPresent()) {
            return plain.waitingFor(WaitState.BLOCKED_THREAD, own.get());
        }
        if (plain.waitsFor() == WaitState.DATABASE) {
            return pool.sessionOf(lease, now)
                    .map(session -> atTheDatabase(
                            plain.on(drivers.of(plain.driver().sessionId(), session, now)), session, inUserCode, now))
                    .orElse(plain);
        }
        PoolProbe.Nested borrow = nested.get(lease.lease());
        if (borrow != null
                && borrow.waiter().state() == LeaseState.WAITING
                && plain.waitsFor() != WaitState.UNREAD_ROWS) {
            return plain.waitingFor(
                    WaitState.CONNECTION,
                    new NestedBorrow(borrow.waiter().view(now).facts(), borrow.certain()));
        }
        Optional<Blockage> readers =
                plain.waitsFor() == WaitState.READER ? blockageOfReader(lease, now) : Optional.empty();
        if (readers.isPresent()) {
            return plain.waitingFor(WaitState.BLOCKED_THREAD, readers.get());
        }
        Optional<Sighting> behindItself =
                plain.waitsFor() == WaitState.NOTHING ? behindItsOwnCancel(plain) : Optional.empty();
        if (behindItself.isPresent()) {
            return behindItself.get();
        }
        boolean buffered =
                plain.waitsFor() == WaitState.NOTHING && !lease.transaction().isOpen() && pool.hasRowsInBuffer(lease);
        return buffered ? plain.waitingFor(WaitState.READER, null) : plain;
    }

    /**
     * An operator's queue hands rows on in the thread that asks for them, such as the web server's, where no subscriber of ours
     * is on the stack. A thread that may block, and does, is only a slow reader.
     */
    private Optional<Blockage> blockageOfReader(LeaseView lease, long now) {
        return Optional.ofNullable(lease.reader())
                .filter(Schedulers::isNonBlockingThread)
                .flatMap(thread -> threads.blockage(thread, now));
    }

    /** The answer may be long there, with the event loop unable to read it, or the statement may not have had its turn. */
    private Sighting atTheDatabase(Sighting plain, SessionView session, Set<Thread> inUserCode, long now) {
        Optional<Blockage> blockage = session.eventLoop().flatMap(loop -> threads.blockage(loop, now));
        if (blockage.isPresent()) {
            return plain.waitingFor(WaitState.BLOCKED_THREAD, blockage.get());
        }
        Optional<Abandoned> abandoned = session.abandoned()
                .filter(earlier -> earlier.mayDelay(plain.lease().ageNanos()));
        if (abandoned.isPresent()) {
            return plain.waitingFor(WaitState.EARLIER_BORROWER, abandoned.get());
        }
        Optional<Sighting> behindItself = behindItsOwnCancel(plain);
        if (behindItself.isPresent()) {
            return behindItself.get();
        }
        // H2 runs its SQL in the caller's thread, so there a busy thread is the database at work.
        return session.eventLoop()
                .or(() -> Optional.ofNullable(plain.lease().inUserCode()))
                .filter(loop -> inUserCode.contains(loop) && plain.lease().dialect() != Dialect.H2)
                .map(loop -> plain.waitingFor(WaitState.DATABASE, new BusyLoop(loop.getName())))
                .orElse(plain);
    }

    /** A cancel does not stop a statement in the database, whatever its borrower goes on to do. */
    private Optional<Sighting> behindItsOwnCancel(Sighting plain) {
        return pool.cancelledBy(plain.lease())
                .map(cancelled -> plain.waitingFor(WaitState.DATABASE, new OwnCancel(cancelled)));
    }

    /** A thread that blocks for each row is one spell, although rows do come. */
    private Spell follow(Sighting holder, long now) {
        LeaseView lease = holder.lease();
        Spell last = spells.get(lease.lease());
        if (last != null
                && last.state() == WaitState.BLOCKED_THREAD
                && holder.waitsFor() != WaitState.BLOCKED_THREAD
                && now - last.seenAt() <= BETWEEN_BLOCKS) {
            return last;
        }
        if (last == null || last.state() != holder.waitsFor()) {
            return new Spell(holder.waitsFor(), lease.activity().progress(), now, now);
        }
        if (lease.running() && holder.waitsFor() != WaitState.DATABASE) {
            lease.lease().stalled(now - last.seenAt());
        }
        boolean moved = last.progress() != lease.activity().progress() && last.state() != WaitState.BLOCKED_THREAD;
        return new Spell(last.state(), lease.activity().progress(), moved ? now : last.since(), now);
    }
}
