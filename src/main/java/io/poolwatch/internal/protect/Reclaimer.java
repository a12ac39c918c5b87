package io.poolwatch.internal.protect;

import io.poolwatch.Loss;
import io.poolwatch.internal.live.inspect.Recovery;
import io.poolwatch.internal.live.ledger.Grant;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.probe.Losses;
import io.poolwatch.internal.live.wrap.Handover;
import io.poolwatch.internal.live.wrap.WorkTracker;
import io.poolwatch.internal.upstream.Pools;
import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Mono;

/**
 * Gives a connection that its borrower will never return back to the pool.
 *
 * <p>It first takes the lease, after which the old handle reaches nothing and no cancel reaches the pool. The connection
 * is then settled like any other, and goes back once it is at rest.
 */
public final class Reclaimer implements Recovery {

    private static final long BETWEEN_COLLECTIONS = Duration.ofMinutes(1).toNanos();

    /** When any pool of this JVM last asked for a collection, by the JVM's own clock. */
    private static final AtomicLong COLLECTED_AT = new AtomicLong(System.nanoTime() - BETWEEN_COLLECTIONS);

    private final Protection protection;

    public Reclaimer(Protection protection) {
        this.protection = protection;
    }

    @Override
    public Optional<Loss> lossOf(LeaseView holder, List<LeaseView> holders) {
        return Losses.of(holder, holders);
    }

    @Override
    public boolean reclaim(LeaseView leak) {
        Lease lease = leak.lease();
        Scope scope = leak.scope();
        if (leak.loss() == Loss.ABANDONED_STREAM && scope != null) {
            // The stream's own cleanup returns the connection, and that is when it counts as rescued.
            protection.timer.offload(scope::cancelAbandonedStream);
            return true;
        }
        Optional.ofNullable(WorkTracker.of(lease)).ifPresent(WorkTracker::noteCanceller);
        Grant grant = lease.grant();
        Object guard = lease.guard();
        if (grant == null || !protection.ledger.seize(lease, leak.loss() != null)) {
            return false;
        }
        if (leak.loss() != null) {
            protection.ledger.events().rescued(lease, leak.loss());
        }
        Connection connection = (Connection) grant.connection();
        Loan loan = guard instanceof Loan known
                ? known
                : protection.loanOf(new Handover(lease, grant, Pools.physical(connection)));
        // A borrower who has the driver's own connection could still reach it past our handle.
        protection.timer.offload(
                () -> loan.reclaim(() -> close(connection), protection.ledger::endReclaim, lease.isUnwrapped()));
        return true;
    }

    @Override
    public void askForCollection() {
        long last = COLLECTED_AT.get();
        long now = System.nanoTime();
        if (now - last >= BETWEEN_COLLECTIONS && COLLECTED_AT.compareAndSet(last, now)) {
            protection.warn.accept("The pool is starved by connections whose requests have ended. Poolwatch asks for a"
                    + " garbage collection, to prove which of them are leaked and reclaim those");
            protection.timer.offload(System::gc);
        }
    }

    private void close(Connection connection) {
        Mono.defer(() -> Pools.isClosed(connection) ? Mono.empty() : Mono.from(connection.close()))
                .doFinally(signal -> protection.ledger.endReclaim())
                .subscribe(
                        null,
                        failure -> protection.warn.accept(
                                "A connection could not be reclaimed, and may be lost to the pool: "
                                        + failure.getClass().getName()));
    }
}
