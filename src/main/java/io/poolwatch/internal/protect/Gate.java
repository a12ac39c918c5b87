package io.poolwatch.internal.protect;

import static java.util.Objects.requireNonNull;

import io.poolwatch.internal.upstream.Driver;
import io.r2dbc.spi.R2dbcTimeoutException;
import io.r2dbc.spi.R2dbcTransientResourceException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Lets one borrower at a time work on a physical connection. This is the one place that keeps borrowers out of each
 * other's transactions.
 *
 * <p>The borrower whose work was sent last has the <em>turn</em>. The turn passes on only when the driver has answered
 * all that was sent and says that no transaction is open. Until then the work of others waits here, where it can still
 * be cancelled. The pool is not held up, so a borrower waits where it would have waited in the driver's queue.
 *
 * <p>Work is <em>passing</em> from the check that its subscriber is still there until the driver has queued it. Whatever
 * commits or rolls back waits for that. Otherwise a cancel on one thread could send its rollback ahead of a statement that
 * another thread is just sending, and that statement would commit alone.
 *
 * <p>This object's monitor guards the gate and its loans. Nothing is sent, and no subscriber is called, under it.
 */
final class Gate {

    /** The drivers' own queues take 256 exchanges, so no working service comes near this. */
    private static final int MAX_WAITING = 10_000;

    /** Work of a borrower who has given the connection back waits this long for a later borrower's transaction. */
    private static final Duration LATE_WORK_LIMIT = Duration.ofSeconds(10);

    /**
     * A cancel can start its rollback before it reaches a statement that another thread is just subscribing to. So a
     * statement that comes after its rollback waits this long for a cancel, before it counts as still wanted.
     */
    private static final long CANCEL_ON_ITS_WAY = Duration.ofMillis(10).toNanos();

    final Driver driver;
    final DriverProbe probe;
    private final Protection protection;
    private final StuckDriver stuck;
    private final Queue<GatedSubscriber<?>> waiting = new ArrayDeque<>();

    private @Nullable Loan turn;
    private int passing;

    /** Work from the queue, a commit or a rollback is passing, which newer work must not overtake. */
    private boolean noOvertaking;

    /** The step that some thread is running. Steps take turns, so that they reach the driver in order. */
    private @Nullable Runnable running;

    /** The last borrower that took the driver's own connection. We cannot see who reads there. */
    private @Nullable Loan unwrapper;

    /** A step that lets a borrower go on. Its code may do anything, and block, so the next step does not wait for it. */
    record Release(Runnable borrower) implements Runnable {
        @Override
        public void run() {
            borrower.run();
        }
    }

    /** A step that sends work which has waited. */
    private record Pass(GatedSubscriber<?> subscriber) implements Runnable {
        @Override
        public void run() {
            subscriber.pass();
        }
    }

    Gate(Protection protection, Driver driver) {
        this.protection = protection;
        this.driver = driver;
        probe = new DriverProbe(this);
        stuck = new StuckDriver(protection, driver);
    }

    /** Says whether the work may be sent at once. If not, it is queued or refused. */
    boolean enter(GatedSubscriber<?> subscriber) {
        boolean full;
        synchronized (this) {
            Loan loan = subscriber.loan;
            subscriber.straggles = subscriber.isOutsideItsTransaction();
            boolean free = !isInTheWay(loan) && loan.queued == 0 && !noOvertaking && !subscriber.straggles;
            boolean keepsItsPlace = subscriber.work().command().commitsOrRollsBack();
            if (free && (passing == 0 || !keepsItsPlace)) {
                noOvertaking = keepsItsPlace;
                admit(subscriber);
                return true;
            }
            full = waiting.size() >= MAX_WAITING;
            if (!full) {
                subscriber.waitingTime = new Stopwatch(protection.ledger.now());
                waiting.add(subscriber);
                loan.queued++;
            }
        }
        if (full) {
            subscriber.refuse(
                    new R2dbcTransientResourceException(MAX_WAITING + " statements already wait for this connection"));
        } else {
            advance();
            attendIfRestless();
        }
        return false;
    }

    /** The driver has queued the work, or it was not sent after all. */
    void leave() {
        synchronized (this) {
            if (--passing > 0) {
                return;
            }
            noOvertaking = false;
            if (waiting.isEmpty() && (turn == null || turn.settlement == null)) {
                return;
            }
        }
        advance();
    }

    synchronized void withdraw(GatedSubscriber<?> subscriber) {
        if (waiting.remove(subscriber)) {
            subscriber.loan.queued--;
        }
    }

    /** Does all that can be done now. One thread at a time does so, and it sees what others have changed meanwhile. */
    void advance() {
        Runnable step = stepAfter(null);
        while (step != null) {
            try {
                step.run();
            } catch (RuntimeException subscriberThrew) {
                Operators.onErrorDropped(subscriberThrew, Context.empty());
            } finally {
                step = stepAfter(step);
            }
        }
    }

    /** This borrower's work no longer passes the gate, so a transaction that is found from now on may be its own. */
    void unwrappedBy(Loan loan) {
        Mono<Void> lastRollback;
        synchronized (this) {
            Loan holder = offerTurn(loan);
            unwrapper = loan;
            probe.sent();
            lastRollback = holder != loan && holder.settlement != null ? holder.settlement.keepHandsOff() : null;
        }
        if (lastRollback != null) {
            lastRollback.onErrorComplete().subscribe();
        }
    }

    synchronized boolean mayHaveUnseenReader() {
        return unwrapper != null && !unwrapper.hasEnded();
    }

    /** Looks at what no signal will tell of: the driver's queue, and the passing of time. */
    void tick() {
        Loan holder;
        boolean awaited;
        synchronized (this) {
            holder = turn;
            awaited = !waiting.isEmpty();
            probe.mayAskAgain();
            if (running instanceof Pass && passing == 0) {
                // A synchronous driver has answered, and the subscriber's own code keeps the thread.
                running = null;
            }
        }
        if (holder != null) {
            probe.checkConnected(holder.handover.physical());
            holder.review();
            stuck.check(holder, awaited);
        }
        overdue()
                .forEach(subscriber ->
                        subscriber.refuse(new R2dbcTimeoutException("This connection had gone back to the pool, and its"
                                + " next borrower kept a transaction open for " + LATE_WORK_LIMIT.toSeconds()
                                + " s. The statement was not sent")));
        advance();
        attendIfRestless();
    }

    void attendIfRestless() {
        boolean restless;
        synchronized (this) {
            restless = turn != null && (!waiting.isEmpty() || turn.isRestless());
        }
        if (restless) {
            protection.attend(this);
        }
    }

    // The rest is for callers who hold the monitor.

    boolean isTurnOf(Loan loan) {
        return turn == loan;
    }

    /** Whether this borrower's work has to wait, for another borrower or for a rollback of ours. */
    boolean isInTheWay(Loan loan) {
        return turn == null ? !waiting.isEmpty() : turn != loan || loan.isDoomed();
    }

    boolean isAwaited() {
        return !waiting.isEmpty();
    }

    /** The borrower that has the turn, which is this one if it was free. */
    Loan offerTurn(Loan loan) {
        if (turn == null) {
            turn = loan;
            loan.tookTheTurn();
        }
        return turn;
    }

    void endTurn() {
        turn = null;
        unwrapper = mayHaveUnseenReader() ? unwrapper : null;
    }

    private void admit(GatedSubscriber<?> subscriber) {
        offerTurn(subscriber.loan);
        passing++;
        probe.sent();
        subscriber.loan.admitted(subscriber.work());
        subscriber.admitted();
    }

    private synchronized @Nullable Runnable stepAfter(@Nullable Runnable done) {
        if (running != null && running != done) {
            return null;
        }
        Runnable step = next();
        running = step instanceof Release ? null : step;
        return step;
    }

    private @Nullable Runnable next() {
        if (passing > 0 || (turn == null && waiting.isEmpty())) {
            return null;
        }
        Loan holder = turn != null ? turn : offerTurn(waiting.element().loan);
        if (holder.queued > 0 && !holder.isDoomed()) {
            GatedSubscriber<?> subscriber =
                    waiting.stream().filter(it -> it.loan == holder).findFirst().orElseThrow();
            if (subscriber.straggles && waited(subscriber) < CANCEL_ON_ITS_WAY) {
                return null;
            }
            withdraw(subscriber);
            noOvertaking = true;
            admit(subscriber);
            return new Pass(subscriber);
        }
        if (holder.settlement != null) {
            return holder.settlement.next();
        }
        return waiting.isEmpty() ? null : yieldTurn(holder);
    }

    /** A borrower who is still there gives the turn up between its transactions. */
    private @Nullable Runnable yieldTurn(Loan holder) {
        if (!probe.isQuiet(holder)) {
            return holder.open > 0 ? null : probe.roundTrip(holder);
        }
        if (holder.hasTransaction()) {
            return null;
        }
        endTurn();
        return next();
    }

    private synchronized List<GatedSubscriber<?>> overdue() {
        List<GatedSubscriber<?>> overdue = turn == null || turn.hasEnded() || !turn.hasTransaction()
                ? List.of()
                : waiting.stream()
                        .filter(subscriber ->
                                subscriber.loan != turn && waited(subscriber) >= LATE_WORK_LIMIT.toNanos())
                        .toList();
        overdue.forEach(this::withdraw);
        return overdue;
    }

    private long waited(GatedSubscriber<?> subscriber) {
        return requireNonNull(subscriber.waitingTime).read(protection.ledger.now());
    }
}
