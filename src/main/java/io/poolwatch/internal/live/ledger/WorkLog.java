package io.poolwatch.internal.live.ledger;

import io.poolwatch.internal.facts.Activity;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.WaitState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The work on one lease, from which follows what it waits for. The lease's monitor guards it. */
final class WorkLog {

    /** Past this many subscriptions at once, further ones are only counted. The oldest decide what a lease waits for. */
    private static final int MAX_FOLLOWED = 64;

    /** Of a longer transaction, only so many different statements are kept. */
    private static final int MAX_IN_TRANSACTION = 32;

    /** What goes on, and on which threads. {@link LeaseView} explains those. */
    record Reading(
            Activity activity,
            @Nullable Thread inUserCode,
            @Nullable Thread reader) {}

    /** Oldest first. Work stays here after its end for as long as its last signal runs the user's code. */
    private final List<Work> works = new ArrayList<>(2);

    private List<Execution> inTransaction = List.of();
    private @Nullable Execution lastStatement;
    private int running;
    private long progress;
    private long executions;

    /** When {@link #running} last left or reached zero. */
    private long activeAt;

    private long runNanos;

    void begin(long now) {
        activeAt = now;
    }

    void start(Work work, long now) {
        if (running++ == 0) {
            activeAt = now;
        }
        progress++;
        for (int i = works.size() - 1; i >= 0; i--) {
            Work other = works.get(i);
            if (other.ended && other.threadInUserCode() == null) {
                works.remove(i);
            } else if (other.execution == work.execution && work.kind == Work.Kind.ROWS) {
                other.resultsRead++;
            }
        }
        if (works.size() < MAX_FOLLOWED) {
            works.add(work);
        }
    }

    /** Notes a statement or a command, and whether a transaction is open after it. */
    void ran(Execution execution, boolean transactionIsOpen) {
        executions++;
        String sql = execution.sql();
        if (sql != null) {
            lastStatement = execution;
        }
        if (!transactionIsOpen) {
            inTransaction = List.of();
        } else if (sql != null && inTransaction.size() < MAX_IN_TRANSACTION && !ranInTransaction(sql)) {
            if (inTransaction.isEmpty()) {
                inTransaction = new ArrayList<>(4);
            }
            inTransaction.add(execution);
        }
    }

    /** The time is that of the work's end or, if the lease ended first, the lease's. Says whether it had not ended. */
    boolean end(Work work, boolean completed, long now) {
        if (work.ended) {
            return false;
        }
        work.ended = true;
        progress += 1 + work.received();
        if (running == 1) {
            runNanos = sqlNanos(now);
            activeAt = now;
        }
        running--;
        if (completed && work.kind == Work.Kind.STATEMENT) {
            // A statement that completes after its rows began to come, and on their thread, has read them all.
            for (Work rows : works) {
                rows.buffered |= rows.execution == work.execution && rows.wasServedByThisThread();
            }
        }
        return true;
    }

    /** Takes time out of the time in SQL, in which the work was open but did not wait for the database. */
    void stalled(long nanos) {
        runNanos -= nanos;
    }

    @Nullable
    Execution lastStatement() {
        return lastStatement;
    }

    boolean isRunning() {
        return running > 0;
    }

    long sqlNanos(long until) {
        return Math.max(0, runNanos + (running > 0 ? Math.max(0, until - activeAt) : 0));
    }

    long idleNanos(long until) {
        return running > 0 ? 0 : Math.max(0, until - activeAt);
    }

    /** The handover's thread is the one that is now giving the connection to the borrower, if any. */
    Reading read(@Nullable Thread handover) {
        List<Execution> open = new ArrayList<>(2);
        Thread thread = handover;
        long rows = 0;
        for (Work work : works) {
            Thread inside = work.threadInUserCode();
            thread = inside == null ? thread : inside;
            if (!work.ended) {
                rows += work.received();
                if (open.stream().noneMatch(seen -> seen == work.execution)) {
                    open.add(work.execution);
                }
            }
        }
        int wantedAt = 0;
        while (wantedAt < open.size() && waitsForReader(open.get(wantedAt))) {
            wantedAt++;
        }
        Execution wanted = wantedAt < open.size() ? open.get(wantedAt) : null;
        Execution unread = firstUnread(open.subList(0, wantedAt), wanted != null);
        Execution current = wanted != null ? wanted : unread;
        Thread reader =
                unread == null ? null : rowsOf(unread).map(Work::requester).orElse(null);
        Activity activity = new Activity(
                stateOf(wanted != null, unread != null),
                current == null || current.sql() == null ? lastStatement : current,
                current != null && current.sql() == null,
                unread,
                open.size(),
                progress + rows,
                wasUsed(unread),
                thread != null,
                reader != null,
                List.copyOf(inTransaction));
        return new Reading(activity, thread, reader);
    }

    /** Rows that the driver has in memory are in no later statement's way, and count only if there is none. */
    private @Nullable Execution firstUnread(List<Execution> withoutDemand, boolean aheadOfAnother) {
        for (Execution execution : withoutDemand) {
            if (!aheadOfAnother || !isBuffered(execution)) {
                return execution;
            }
        }
        return null;
    }

    private boolean ranInTransaction(String sql) {
        for (Execution earlier : inTransaction) {
            if (sql.equals(earlier.sql())) {
                return true;
            }
        }
        return false;
    }

    private WaitState stateOf(boolean wanted, boolean unread) {
        if (unread) {
            return wanted ? WaitState.UNREAD_ROWS : WaitState.READER;
        }
        return running > 0 ? WaitState.DATABASE : WaitState.NOTHING;
    }

    /** The innermost open part of an execution decides: a segment, else the first result being read, else the statement. */
    private boolean waitsForReader(Execution execution) {
        Work decides = null;
        for (Work work : works) {
            if (!work.ended
                    && work.execution == execution
                    && (decides == null || work.kind.compareTo(decides.kind) > 0)) {
                decides = work;
            }
        }
        return decides != null && decides.waitsForReader();
    }

    /** The first of an execution's results that is being read. */
    private Optional<Work> rowsOf(Execution execution) {
        return works.stream()
                .filter(work -> !work.ended && work.execution == execution && work.kind == Work.Kind.ROWS)
                .findFirst();
    }

    private boolean wasUsed(@Nullable Execution unread) {
        boolean neverAskedFor = unread != null
                && rowsOf(unread).filter(rows -> !rows.wasRequested()).isPresent();
        return executions > (neverAskedFor ? 1 : 0);
    }

    private boolean isBuffered(Execution execution) {
        return works.stream().anyMatch(work -> work.execution == execution && work.buffered);
    }
}
