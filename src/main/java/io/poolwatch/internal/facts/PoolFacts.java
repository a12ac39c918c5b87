package io.poolwatch.internal.facts;

import io.poolwatch.Counts;
import java.util.List;
import java.util.Optional;

/**
 * All that a cause may look at.
 *
 * @param accounted the connections that are out with a lease, or on their way back
 * @param lastFailure the simple name of the error with which the last caller gave up, or blank
 * @param pools the own counts of each pool behind the factory, outermost first
 * @param patienceNanos how long anything may stand still before it is reported
 * @param failures the latest failures of borrows, if their errors say why
 */
public record PoolFacts(
        Counts counts,
        int accounted,
        String lastFailure,
        List<Holder> holders,
        List<Waiter> waiters,
        RecentPast recent,
        List<PoolCounts> pools,
        Unlent unlent,
        long patienceNanos,
        Setup setup,
        DatabaseFacts database,
        Optional<Failures> failures,
        Twins twins) {

    /** The database is asked about no more sessions than this. */
    public static final int MAX_SESSIONS = 200;

    /** A hold shorter than this is not the problem, whatever it was spent on. */
    private static final double LONG_HOLD_SECONDS = 0.25;

    private static final double MOSTLY = 0.6;

    public long longestWaitNanos() {
        return waiters.stream().mapToLong(Waiter::waitedNanos).max().orElse(0);
    }

    /** All connections that the pool has out, with or without a lease. */
    public int lent() {
        return Math.max(
                holders.size() + unlent.lost() + unlent.unseen(),
                pools.isEmpty() ? 0 : pools.get(0).lent());
    }

    /** Whether so many connections are most of those that are lent. */
    public boolean isMost(long connections) {
        return 2 * connections > lent();
    }

    /** The connections that the pool has set aside for a waiter, and is still validating or handing over. */
    public int inHandover() {
        if (pools.isEmpty()) {
            return 0;
        }
        int unaccounted = pools.get(0).lent() - accounted - unlent.lost() - unlent.unseen();
        return Math.max(0, Math.min(unaccounted, waiters.size() - pools.get(0).pending()));
    }

    /** Whether callers wait long, or fail, although no holder takes most of the pool's room or took it a moment ago. */
    public boolean failsWithRoomToSpare() {
        boolean inVain = longestWaitNanos() >= patienceNanos / 2
                || (recent.usage().gaveUp() > 0
                        && recent.usage().gaveUp() + waiters.size()
                                >= recent.usage().asked());
        if (pools.isEmpty()) {
            // With no pool in sight, holders may be what fills a hidden one.
            return inVain && holders.isEmpty();
        }
        long size = pools.get(0).size();
        return inVain && 2 * (size - Math.max(lent() - inHandover(), busyJustNow())) > size;
    }

    /** Whether most of the pool's room was in use a moment ago, whatever this instant shows. */
    public boolean wasInUseJustNow() {
        return isMost(busyJustNow()) && 2 * busyJustNow() > counts.size();
    }

    /** The moment before does not speak for a pool that may just have lost its database. */
    private int busyJustNow() {
        boolean emptied = recent.usage().gaveUp() > 0 && 2 * lent() <= counts.size();
        return emptied || failures.isPresent() ? 0 : recent.busyJustNow();
    }

    public List<Holder> busy() {
        return holders.stream().filter(holder -> !holder.lease().leaked()).toList();
    }

    public List<Holder> waitingFor(WaitState state) {
        return busy().stream().filter(holder -> holder.waitsFor() == state).toList();
    }

    /** The holders whose connections owe them an answer or, if there are none just now, the last that was seen so. */
    public List<Holder> atDatabase() {
        List<Holder> now = busy().stream().filter(Holder::isAtDatabase).toList();
        return now.isEmpty() ? examples(WaitState.DATABASE) : now;
    }

    /** The oldest holders whose sessions are known, and no more than the database is asked about at once. */
    public List<Holder> withSessions() {
        return holders.stream()
                .filter(holder -> holder.driver().sessionId() != DriverState.NO_ID)
                .limit(MAX_SESSIONS)
                .toList();
    }

    public static List<Long> sessionIdsOf(List<Holder> holders) {
        return holders.stream()
                .map(holder -> holder.driver().sessionId())
                .distinct()
                .toList();
    }

    public Optional<Failures> failures(Failures.Reason reason) {
        return failures.filter(failed -> failed.reason() == reason);
    }

    public PoolFacts with(DatabaseFacts said) {
        return new PoolFacts(
                counts,
                accounted,
                lastFailure,
                holders,
                waiters,
                recent,
                pools,
                unlent,
                patienceNanos,
                setup,
                said,
                failures,
                twins);
    }

    /** Those of them that have not moved for a while, and so are not just passing through the state. */
    public List<Holder> standingStill(WaitState state) {
        return waitingFor(state).stream()
                .filter(holder -> holder.stillNanos() >= patienceNanos / 5)
                .toList();
    }

    /** The holders in this state now or, if there are none just now, the last that was. */
    public List<Holder> examples(WaitState state) {
        List<Holder> now = waitingFor(state);
        return now.isEmpty()
                ? Optional.ofNullable(recent.examples().get(state)).stream().toList()
                : now;
    }

    /** Whether most connections stand still in this state now, or spent most of the last seconds in it. */
    public boolean isMostly(WaitState state) {
        return isMost(standingStill(state).size())
                || (isMost(busy().size()) && hasLongHolds() && recent.share(state) >= MOSTLY && !isOutdated(state));
    }

    /** The past does not speak for holders that are now seen to be held up by something else. */
    private boolean isOutdated(WaitState past) {
        return isMost(busy().stream()
                .filter(holder -> holder.waitsFor() != past && holder.obstacle() != null)
                .count());
    }

    public boolean hasSeenLongHoldsEnd() {
        return recent.usage().holds() > 0 && recent.usage().meanHoldSeconds() >= LONG_HOLD_SECONDS;
    }

    public boolean hasLongHolds() {
        double[] ages = busy().stream()
                .mapToDouble(holder -> holder.lease().ageNanos() / 1e9)
                .sorted()
                .toArray();
        return ages.length > 0
                && Math.max(recent.usage().meanHoldSeconds(), ages[ages.length / 2]) >= LONG_HOLD_SECONDS;
    }
}
