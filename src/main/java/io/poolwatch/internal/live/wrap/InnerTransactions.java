package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.chain.Link;
import io.poolwatch.internal.chain.UsingWhen;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.sql.Queries;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Follows the transaction and the savepoints that Spring has open on one borrowed connection, and who owns each.
 *
 * <p>Spring sends each statement to the innermost of them. When a timeout around that one is caught, the code that goes
 * on can get there before the rollback does. Its statement <em>intrudes</em>: it comes from outside a transaction that has
 * been cancelled and has not yet ended. A write would be acknowledged there, and then undone.
 *
 * <p>This refers to the borrower's pipeline, so nothing that the ledger holds may keep it.
 */
public final class InnerTransactions {

    /** Savepoints beyond this many are not followed. */
    private static final int MAX_DEPTH = 64;

    /** A transaction or, with a name, a savepoint. */
    private static final class Level {
        private final UsingWhen owner;
        private final @Nullable String savepoint;
        private final @Nullable Level outer;
        private final int depth;

        /** Something has been sent since it began, other than by an intruder. */
        private volatile boolean hasWork;

        Level(UsingWhen owner, @Nullable String savepoint, @Nullable Level outer) {
            this.owner = owner;
            this.savepoint = savepoint;
            this.outer = outer;
            depth = outer == null ? 1 : outer.depth + 1;
        }

        boolean isIntrudedBy(Object subscriber) {
            return owner.isCancelled() && owner.isBeside(Link.of(subscriber));
        }
    }

    private final WorkTracker tracker;
    private volatile @Nullable Level innermost;

    InnerTransactions(WorkTracker tracker) {
        this.tracker = tracker;
    }

    /** Whether this is a write that intrudes, and that a rollback would undo. */
    public boolean isWriteAtRisk(Work work, Object subscriber) {
        String sql = work.execution().sql();
        for (Level level = innermost; sql != null && level != null; level = level.outer) {
            if (level.isIntrudedBy(subscriber) && isBoundForARollback(level) && level.owner.isSprings()) {
                return work.execution().isBatch() || !Queries.onlyReads(sql, tracker.dialect);
            }
        }
        return false;
    }

    /** Whether this is a rollback to a cancelled savepoint that could undo nothing but an intruder's work. */
    public boolean hasNothingToUndo(Work work) {
        Level level = work.command() == Work.Command.ROLLBACK_TO_SAVEPOINT ? named(work.savepoint()) : null;
        return level != null && isEmpty(level) && level.owner.isCancelled();
    }

    /** Call this just before the work is sent. */
    public void sending(Work work, Object subscriber) {
        Work.Command command = work.command();
        Level ended = command == Work.Command.SAVEPOINT ? null : named(work.savepoint());
        if (ended != null || command.endsATransaction()) {
            innermost = ended == null ? null : ended.outer;
        }
        for (Level level = innermost; level != null; level = level.outer) {
            if (!level.hasWork && !level.isIntrudedBy(subscriber)) {
                level.hasWork = true;
            }
        }
        if ((command == Work.Command.BEGIN || command == Work.Command.SAVEPOINT) && tracker.isSpringTransaction()) {
            UsingWhen.below(Link.of(subscriber)).ifPresent(owner -> begin(owner, work.savepoint()));
        }
    }

    /** An empty savepoint's rollback is left out, and one that never reached its owner has none. */
    private boolean isBoundForARollback(Level level) {
        UsingWhen owner = level.owner;
        return owner.hasNotSucceeded()
                && (level.savepoint == null || (!isEmpty(level) && owner.hasItsResource() && !owner.isOver()));
    }

    /** Work on the driver's own connection is sent past us. */
    private boolean isEmpty(Level level) {
        return !level.hasWork && !tracker.lease.isUnwrapped();
    }

    private void begin(UsingWhen owner, @Nullable String savepoint) {
        Level level = new Level(owner, savepoint, innermost);
        if (level.depth <= MAX_DEPTH) {
            innermost = level;
        }
    }

    private @Nullable Level named(@Nullable String savepoint) {
        Level level = savepoint == null ? null : innermost;
        while (level != null && !Objects.equals(level.savepoint, savepoint)) {
            level = level.outer;
        }
        return level;
    }
}
