package io.poolwatch.internal.live.ledger;

import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.sql.TransactionEffect;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One subscription to something that runs on a connection.
 *
 * <p>Each row passes through here, so its signals take no lock and read no clock. They come one at a time, and the
 * inspector reads their plain fields from its own thread. What it reads may be a moment old, which does no harm: it
 * looks for what stays the same for seconds.
 */
public final class Work {

    public enum Kind {
        /** A call such as begin or commit, which the database answers without being asked for rows. */
        COMMAND,
        /** A statement's {@code execute()}, which gives results. */
        STATEMENT,
        /** The reading of one result. */
        ROWS,
        /** The user's own publisher for one segment of a result, which holds the next segments back. */
        SEGMENT
    }

    /** The calls that bear on a transaction. */
    public enum Command {
        BEGIN(TransactionEffect.BEGIN),
        /** Turning auto-commit off. */
        BEGIN_IMPLICITLY(TransactionEffect.BEGIN),
        /** A driver begins a transaction for it if none is open. */
        SAVEPOINT(TransactionEffect.BEGIN),
        ROLLBACK_TO_SAVEPOINT(TransactionEffect.NONE),
        COMMIT(TransactionEffect.COMMIT),
        ROLLBACK(TransactionEffect.ROLLBACK),
        /** Any other call, and all work that is no call. */
        OTHER(TransactionEffect.NONE);

        private final TransactionEffect effect;

        Command(TransactionEffect effect) {
            this.effect = effect;
        }

        public boolean endsATransaction() {
            return effect.ends();
        }

        /** Whether it commits or undoes the statements before it, so that its place among them matters. */
        public boolean commitsOrRollsBack() {
            return effect.ends() || this == ROLLBACK_TO_SAVEPOINT;
        }
    }

    private static final AtomicLongFieldUpdater<Work> REQUESTED =
            AtomicLongFieldUpdater.newUpdater(Work.class, "requested");

    final Kind kind;
    final Execution execution;
    private final Command command;
    private final @Nullable String savepoint;
    private boolean plainRows;

    /** The lease's monitor guards this and the next two. */
    boolean ended;

    /** For a statement, how many of its results have been read. */
    int resultsRead;

    /** The driver has all of these rows in memory, so they are in no later statement's way. */
    boolean buffered;

    private volatile long requested;
    private long received;
    private boolean inUserCode;
    private @Nullable Thread lastThread;
    private @Nullable Thread requester;

    public Work(Command command) {
        this(command, null);
    }

    /** With the name of the savepoint that the call is about, if there is one. */
    public Work(Command command, @Nullable String savepoint) {
        this(Kind.COMMAND, new Execution(null, Origin.UNKNOWN), command, savepoint);
    }

    public Work(Kind kind, Execution execution) {
        this(kind, execution, Command.OTHER, null);
    }

    private Work(Kind kind, Execution execution, Command command, @Nullable String savepoint) {
        this.savepoint = savepoint;
        this.command = command;
        this.kind = kind;
        this.execution = execution;
    }

    /** The reading of a result in the course of which the driver subscribes to no publisher of the user's. */
    public static Work plainRows(Execution execution) {
        Work rows = new Work(Kind.ROWS, execution);
        rows.plainRows = true;
        return rows;
    }

    public boolean isPlainRows() {
        return plainRows;
    }

    public Kind kind() {
        return kind;
    }

    public Execution execution() {
        return execution;
    }

    public Command command() {
        return command;
    }

    /** For a statement this is a guess from its text, which is not for the path that every statement takes. */
    public TransactionEffect effect() {
        String sql = execution.sql();
        return sql == null ? command.effect : TransactionEffect.guess(sql);
    }

    /** Whether this is the part of an execution that sends the statement, and that ends with the database's last word. */
    boolean carriesItsStatement() {
        return kind == (execution.isSentWhenRead() ? Kind.ROWS : Kind.STATEMENT);
    }

    public @Nullable String savepoint() {
        return savepoint;
    }

    boolean beginsByCall() {
        return command == Command.BEGIN;
    }

    public void request(long count) {
        requester = Thread.currentThread();
        REQUESTED.accumulateAndGet(this, count, (sum, more) -> sum + more < 0 ? Long.MAX_VALUE : sum + more);
    }

    /** Counts an item. */
    public void receive() {
        received++;
    }

    public long received() {
        return received;
    }

    /** This thread is about to run the user's mapper or subscriber. */
    public void enterUserCode() {
        Thread thread = Thread.currentThread();
        // Storing a reference costs a barrier of the collector's, and the thread seldom changes.
        if (lastThread != thread) {
            lastThread = thread;
        }
        inUserCode = true;
    }

    public void leaveUserCode() {
        inUserCode = false;
    }

    @Nullable
    Thread threadInUserCode() {
        return inUserCode ? lastThread : null;
    }

    @Nullable
    Thread requester() {
        return requester;
    }

    public boolean wasRequested() {
        return requested > 0;
    }

    boolean wasServedByThisThread() {
        return received > 0 && lastThread == Thread.currentThread();
    }

    public boolean hasDemand() {
        return requested > received;
    }

    /** Whether it can go on only when its subscriber does something. */
    boolean waitsForReader() {
        return switch (kind) {
            case COMMAND -> false;
            case STATEMENT -> requested <= received || resultsRead < received;
            case ROWS -> requested <= received;
            case SEGMENT -> true;
        };
    }
}
