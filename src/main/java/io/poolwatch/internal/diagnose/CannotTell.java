package io.poolwatch.internal.diagnose;

import io.poolwatch.Diagnosis;
import io.poolwatch.internal.facts.BusyLoop;
import io.poolwatch.internal.facts.DatabaseAnswer;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.WaitState;
import java.util.List;

/** What can still be said when no cause fits. */
final class CannotTell {

    private CannotTell() {}

    static Verdict verdict(PoolFacts pool) {
        int seen = Math.max(pool.accounted() + pool.inHandover(), pool.recent().busyJustNow());
        int unseen = pool.lent() - seen - pool.unlent().lost();
        if (pool.isMost(unseen)) {
            return Verdict.of(
                            Diagnosis.UNKNOWN, "borrow only from the watched factory, and not from the pool behind it")
                    .saying("the pool has lent " + Text.count(unseen, "connection") + " that this watcher did not see");
        }
        List<BusyLoop> loops = pool.busy().stream()
                .flatMap(holder -> holder.obstacle(BusyLoop.class).stream())
                .toList();
        if (pool.isMost(loops.size())) {
            return Verdict.of(
                            Diagnosis.UNKNOWN,
                            "take a thread dump, and move heavy work on rows to Schedulers.parallel() with publishOn")
                    .saying(
                            "the driver's event loops are busy with rows, which hides whether the database has answered")
                    .others("thread", loops, BusyLoop::thread)
                    .origins(pool.busy());
        }
        if (pool.isMostly(WaitState.DATABASE)
                && !pool.atDatabase().isEmpty()
                && pool.database().outcome() != DatabaseAnswer.Outcome.NOT_ASKED) {
            return silence(pool.atDatabase());
        }
        List<Holder> inTransaction = pool.waitingFor(WaitState.NOTHING).stream()
                .filter(holder -> holder.lease().transaction().isOpen())
                .toList();
        return pool.isMost(inTransaction.size())
                ? idleInTransaction(inTransaction, pool.setup())
                : Verdict.of(
                        Diagnosis.UNKNOWN,
                        "go by the holders below. Outside a scope, a leak looks like an idle holder until it is collected");
    }

    static Verdict ofHolder(Holder holder) {
        return holder.isAtDatabase()
                        && holder.obstacle() == null
                        && holder.lease().state() == LeaseState.OUT
                        && 2 * holder.stillNanos() > holder.lease().ageNanos()
                ? silence(List.of(holder))
                : Verdict.of(
                                Diagnosis.UNKNOWN,
                                "return it sooner or, if it is kept on purpose, say so with Poolwatch.longLived(connection)")
                        .saying("its owner may still be at work, or may have leaked it")
                        .origins(List.of(holder));
    }

    /** For holders that hear nothing from a database which has not told us why. */
    private static Verdict silence(List<Holder> holders) {
        return Verdict.of(Diagnosis.UNKNOWN, "see what their sessions do, on the database itself")
                .saying(
                        "the connections wait for the database. A slow statement, a lock and a dead network look the same from here")
                .leads("origin", holders, Text::awaited)
                .confirmedBy(Confirm.activity(holders.get(0).lease().dialect()));
    }

    private static Verdict idleInTransaction(List<Holder> holders, Setup setup) {
        String jooq = HeldIdle.jooqHint(holders.get(0).lease(), setup);
        return Verdict.of(
                        Diagnosis.UNKNOWN,
                        "find what these transactions wait for, or the path that skips their end" + jooq)
                .saying("most connections are idle in a transaction, and nothing shows whether their owners still live")
                .origins(holders);
    }
}
