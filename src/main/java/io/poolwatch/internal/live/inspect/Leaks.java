package io.poolwatch.internal.live.inspect;

import io.poolwatch.Loss;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.LedgerView;
import io.poolwatch.internal.report.ReportFormatter;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Reports the leaks that are proven and has those returned that the settings allow. Only the inspector's rounds use it. */
final class Leaks {

    private static final int MAX_RECLAIMED_KEPT = 100;

    private final Ledger ledger;
    private final PoolProbe pool;
    private final Recovery recovery;
    private final LeaseReports reports;
    private final Queue<LeaseView> reclaimed = new ConcurrentLinkedQueue<>();

    /** The leases that looked leaked in the last round. */
    private Set<Lease> looked = Set.of();

    Leaks(Ledger ledger, PoolProbe pool, Recovery recovery, LeaseReports reports) {
        this.ledger = ledger;
        this.pool = pool;
        this.recovery = recovery;
        this.reports = reports;
    }

    /**
     * Says whether any holder can still come to deserve a report or a reclaim.
     *
     * <p>A leak counts only when it is seen twice running. A {@code doFinally} runs only after the scope has heard of the
     * end, and may yet subscribe to {@code close()}. One more round gives it its turn, and unlike a time limit, a pause of
     * the whole JVM does not use that up.
     */
    boolean check(LedgerView view, ReportFormatter formatter, Settings settings) {
        Set<Lease> before = looked;
        looked = new HashSet<>();
        boolean pending = false;
        for (LeaseView listed : view.holders()) {
            LeaseView holder = withLoss(listed, view);
            boolean reclaim = holder.loss() != null ? settings.protect() : settings.reclaim();
            if (holder.settled()) {
                looked.add(holder.lease());
            }
            if (holder.settled() && before.contains(holder.lease())) {
                pending |= !leaked(holder, formatter, reclaim) || reclaim;
            } else {
                pending |= !holder.longLived();
            }
        }
        return pending;
    }

    boolean looksLeaked(Lease lease) {
        return looked.contains(lease);
    }

    /** The latest leaks that were reclaimed, as they were just before. */
    List<LeaseView> reclaimed() {
        return List.copyOf(reclaimed);
    }

    /** The same lease, after a look at its pipeline. */
    private LeaseView withLoss(LeaseView holder, LedgerView view) {
        boolean out = holder.state() == LeaseState.OUT && !holder.longLived();
        Loss loss = out ? recovery.lossOf(holder, view.holders()).orElse(null) : null;
        if (loss == holder.loss()) {
            return holder;
        }
        holder.lease().markLoss(loss);
        return holder.lease().view(view.now());
    }

    /** Says whether it is settled, which it is not if it came to life between the view and now. */
    private boolean leaked(LeaseView holder, ReportFormatter formatter, boolean reclaim) {
        Lease lease = holder.lease();
        boolean wanted = reclaim && holder.reclaimable();
        if (reports.isReportedAsLeak(lease) && !wanted) {
            return true;
        }
        if (pool.hasBack(lease)) {
            ledger.returnedUnseen(lease);
            return false;
        }
        lease.confirmLeak();
        LeaseView confirmed = lease.view(ledger.now());
        if (!confirmed.leaked() || (wanted && !reclaim(confirmed))) {
            return false;
        }
        if (wanted && confirmed.loss() != null) {
            // The rescue has a report of its own.
            reports.withdraw(confirmed, "is rescued");
            return true;
        }
        if (!reports.isReportedAsLeak(lease)) {
            reports.make(formatter.leak(confirmed.facts(), wanted), confirmed);
        }
        if (wanted) {
            // Its report stands, since the fault is still in the code.
            reports.keepForGood(lease);
        }
        return true;
    }

    /** A leak is remembered before it leaves the ledger, so that a test's check finds it in one place or the other. */
    private boolean reclaim(LeaseView leak) {
        if (leak.loss() != null) {
            return recovery.reclaim(leak);
        }
        reclaimed.add(leak);
        boolean taken = recovery.reclaim(leak);
        if (!taken) {
            reclaimed.remove(leak);
        } else if (reclaimed.size() > MAX_RECLAIMED_KEPT) {
            reclaimed.remove();
        }
        return taken;
    }
}
