package io.poolwatch.internal.protect;

import io.poolwatch.internal.live.inspect.FinderTimer;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.wrap.BorrowSubscriber;
import io.poolwatch.internal.live.wrap.Borrows;
import io.poolwatch.internal.live.wrap.Guard;
import io.poolwatch.internal.live.wrap.Handover;
import io.poolwatch.internal.live.wrap.Session;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import reactor.core.CoreSubscriber;

/** Protects the borrows from one pool, and comes back to each connection for as long as that is not at rest. */
public final class Protection implements Guard.Provider {

    static final Duration TICK = Duration.ofMillis(10);

    final Ledger ledger;
    final FinderTimer timer;
    final Consumer<String> warn;
    final boolean poolHasReleaseHook;

    /** It has at most one entry for each physical connection. */
    private final Set<Gate> restless = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean ticking = new AtomicBoolean();

    private volatile boolean rolledBackOutsideAnyScope;

    public Protection(Ledger ledger, FinderTimer timer, Consumer<String> warn, boolean poolHasReleaseHook) {
        this.poolHasReleaseHook = poolHasReleaseHook;
        this.ledger = ledger;
        this.timer = timer;
        this.warn = warn;
    }

    @Override
    public BorrowSubscriber guard(
            CoreSubscriber<? super Connection> borrower, Borrows borrows, Lease lease, boolean wantsSite) {
        return new BorrowGuard(borrower, borrows, lease, wantsSite, this);
    }

    Loan loanOf(Handover handover) {
        Session session = handover.session();
        return new Loan(this, session.gate(Gate.class, () -> new Gate(this, session.driver())), handover);
    }

    void noteRollback(Lease lease) {
        Scope scope = lease.scope();
        if (scope == null) {
            rolledBackOutsideAnyScope = true;
        } else {
            scope.markRollback();
        }
    }

    /** Whether this borrower may be going on with a transaction that was rolled back, here or on another connection. */
    boolean mayFollowARollback(Lease lease) {
        Scope scope = lease.scope();
        return scope == null ? rolledBackOutsideAnyScope : scope.hasRolledBack();
    }

    /** Has the gate looked at soon. */
    void attend(Gate gate) {
        restless.add(gate);
        if (ticking.compareAndSet(false, true)) {
            timer.scheduleUrgent(this::tick, TICK);
        }
    }

    /** A look at a gate may go on into the next borrower's code, so each gets a thread that may be held up. */
    private void tick() {
        ticking.set(false);
        for (Gate gate : List.copyOf(restless)) {
            restless.remove(gate);
            timer.offload(gate::tick);
        }
    }
}
