package io.poolwatch.internal.diagnose;

import io.poolwatch.Diagnosis;
import io.poolwatch.internal.facts.DatabaseSession;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.sql.Locking;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Statements seem to wait for a lock, where the database cannot be asked or may not say whose waits it counts. A
 * statement makes no progress, and another holder's open transaction has locked the same table.
 */
final class LikelyLockWait implements Cause {

    static final String OWN_BLOCKER =
            "end the blocking transaction sooner. If it waits for the blocked statement, run that"
                    + " inside it: chain it, with no block(), subscribe() or REQUIRES_NEW";

    /** No more holders than this are compared with each other. */
    private static final int MAX_COMPARED = 200;

    /** A holder, and a statement with which it took a lock. */
    private record Lock(Holder holder, Execution execution, Locking locking) {}

    private record Wait(Holder waiter, Optional<Lock> behind) {}

    @Override
    public Optional<Verdict> ofPool(PoolFacts pool) {
        List<Wait> waits = waits(pool);
        long blockers = waits.stream()
                .flatMap(wait -> wait.behind().stream())
                .map(lock -> lock.holder().lease().id())
                .distinct()
                .count();
        long explained = waits.size() + blockers;
        return !waits.isEmpty() && (pool.isMost(explained) || 2 * explained > MAX_COMPARED)
                ? Optional.of(verdict(waits))
                : Optional.empty();
    }

    @Override
    public Optional<Verdict> ofHolder(Holder holder, PoolFacts pool) {
        long id = holder.lease().id();
        List<Wait> involved = waits(pool).stream()
                .filter(wait -> wait.waiter().lease().id() == id
                        || wait.behind()
                                .filter(lock -> lock.holder().lease().id() == id)
                                .isPresent())
                .toList();
        return involved.isEmpty() ? Optional.empty() : Optional.of(verdict(involved));
    }

    @Override
    public boolean mayBeStuck(Holder holder, long patienceNanos) {
        return holder.waitsFor() == WaitState.DATABASE && holder.stillNanos() >= patienceNanos;
    }

    private static List<Wait> waits(PoolFacts pool) {
        if (pool.holders().stream().noneMatch(holder -> holder.waitsFor() == WaitState.DATABASE)) {
            return List.of();
        }
        Map<String, Locking> known = new HashMap<>();
        List<Lock> wanted = new ArrayList<>();
        List<Lock> held = new ArrayList<>();
        for (Holder holder : pool.holders().stream().limit(MAX_COMPARED).toList()) {
            boolean stands = holder.stillNanos() >= pool.patienceNanos() / 20
                    || holder.lease().leaked();
            Optional<Lock> current = lock(holder, holder.lease().activity().current(), known);
            boolean atDatabase = holder.waitsFor() == WaitState.DATABASE;
            if (atDatabase && stands && (pool.database().sessionLike(holder).isEmpty() || isInDoubt(holder, pool))) {
                current.ifPresent(wanted::add);
            }
            // One that itself waits with a lock in mind may as well be slow, and is no evidence against the others.
            if (stands
                    && !(atDatabase
                            && current.filter(lock -> lock.locking().takesLocks())
                                    .isPresent())) {
                held.addAll(locksOf(holder, known));
            }
        }
        return wanted.stream()
                .map(lock -> new Wait(
                        lock.holder(),
                        held.stream().filter(other -> blocks(other, lock)).findFirst()))
                .filter(wait -> wait.behind().isPresent() || isInDoubt(wait.waiter(), pool))
                .toList();
    }

    private static boolean isInDoubt(Holder holder, PoolFacts pool) {
        return pool.database()
                .sessionLike(holder)
                .filter(session -> session.state() == DatabaseSession.State.MAYBE_LOCKED)
                .isPresent();
    }

    /** Outside a transaction, only an advisory lock outlasts its statement. */
    private static List<Lock> locksOf(Holder holder, Map<String, Locking> known) {
        LeaseFacts lease = holder.lease();
        Stream<Lock> advisory = lock(holder, lease.activity().current(), known)
                .filter(lock -> lock.locking().advisory() != Locking.Advisory.NONE)
                .stream();
        return Stream.concat(
                        lease.activity().inTransaction().stream().flatMap(run -> lock(holder, run, known).stream()),
                        advisory)
                .toList();
    }

    private static boolean blocks(Lock held, Lock wanted) {
        return held.holder().lease().id() != wanted.holder().lease().id()
                && wanted.locking().mayConflictWith(held.locking());
    }

    private static Optional<Lock> lock(Holder holder, @Nullable Execution execution, Map<String, Locking> known) {
        String sql = execution == null ? null : execution.sql();
        return execution == null || sql == null
                ? Optional.empty()
                : Optional.of(new Lock(
                        holder,
                        execution,
                        known.computeIfAbsent(
                                sql, text -> Locking.of(text, holder.lease().dialect()))));
    }

    private static Verdict verdict(List<Wait> waits) {
        List<Lock> blockers = waits.stream()
                .flatMap(wait -> wait.behind().stream())
                .distinct()
                .toList();
        Verdict verdict = blockers.isEmpty()
                ? Verdict.of(Diagnosis.LOCK_WAIT, "find the session that has the lock, and end its transaction")
                        .saying("statements stand still while the database counts waits for row locks")
                : Verdict.of(Diagnosis.LOCK_WAIT, OWN_BLOCKER)
                        .at(Text.origin(blockers.get(0).holder().lease()))
                        .others("blocker", blockers, LikelyLockWait::describe);
        return verdict.leads(
                        "waiting",
                        waits,
                        wait -> Text.statement(
                                wait.waiter().lease(),
                                wait.waiter().lease().activity().current()))
                .likely(Confirm.locks(waits.get(0).waiter().lease().dialect()));
    }

    private static String describe(Lock lock) {
        return DatabaseText.holding(lock.holder())
                + lock.holder()
                        .lease()
                        .sqlOf(lock.execution())
                        .map(sql -> ": " + sql)
                        .orElse("");
    }
}
