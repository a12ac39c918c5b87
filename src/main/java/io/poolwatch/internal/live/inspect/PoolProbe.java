package io.poolwatch.internal.live.inspect;

import io.poolwatch.internal.database.Inquiry;
import io.poolwatch.internal.facts.Abandoned;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Failures;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** What the inspector can learn from outside the ledger. */
public interface PoolProbe {

    /**
     * One physical connection.
     *
     * @param eventLoop the thread that carries the database's answers
     * @param abandoned what an earlier borrower left running on it
     * @param undelivered how many messages the driver has in hand. Negative unless it is known to wait for an answer
     * @param partialBytes a count that changes while the parts of a message arrive
     */
    record SessionView(Optional<Thread> eventLoop, Optional<Abandoned> abandoned, int undelivered, long partialBytes) {}

    /** A borrow that a holder waits for. With {@code certain}, both are seen to be in one pipeline. */
    record Nested(Lease waiter, boolean certain) {}

    /** The own counts of each pool behind the factory, outermost first. Empty if no pool can be seen. */
    List<PoolCounts> counts();

    boolean isDisposed();

    /** Whether this lease's connection went back to the pool by a way that does not lead through us. */
    boolean hasBack(Lease lease);

    /** For each of these holders that waits for another connection, one such borrow. */
    Map<Lease, Nested> nestedBorrows(List<LeaseView> holders, List<Lease> waiters, long now);

    /** Whether an operator has read all rows from the driver, and keeps the connection until it has passed them on. */
    boolean hasRowsInBuffer(LeaseView holder);

    Optional<SessionView> sessionOf(LeaseView holder, long now);

    /** The statement that this holder has cancelled, if the database is known to be busy with it still. */
    Optional<Execution> cancelledBy(LeaseView holder);

    /** The connections that no lease has, which includes those on their way to a borrower. */
    List<SessionView> unlentSessions(long now);

    Setup setup();

    /** The id by which the database knows this lease's connection, or {@link DriverState#NO_ID}. */
    long sessionId(Lease lease);

    /** Whether some work of this lease failed, and its connection is now closed. */
    boolean broke(Lease lease);

    /** Why a borrow failed, if its error says. */
    Optional<Failures.Reason> reasonOf(Throwable error);

    /** When a connection was last used that is closed now. Nothing if no borrower has had such a one. */
    OptionalLong lastUseOfAClosedConnection();

    /** Looks for the user's code among this lease's subscribers. */
    void searchPipeline(Lease lease);

    /** The way to the database past the pool, if there is one. */
    Optional<Inquiry> inquiry();
}
