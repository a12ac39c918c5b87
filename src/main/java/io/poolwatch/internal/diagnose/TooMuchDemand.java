package io.poolwatch.internal.diagnose;

import io.poolwatch.Diagnosis;
import io.poolwatch.Usage;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.PoolOptions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Nothing is wrong with any borrow. There are only more of them than the pool can serve. */
final class TooMuchDemand implements Cause {

    @Override
    public Optional<Verdict> ofPool(PoolFacts pool) {
        Usage recent = pool.recent().usage();
        boolean full = pool.counts().waiting() > 0 || (recent.queued() > 0 && recent.gaveUp() > 0);
        boolean inUse = !pool.busy().isEmpty()
                && pool.isMost(pool.busy().size() + pool.inHandover())
                && 2 * pool.lent() > pool.counts().size();
        boolean quick = recent.holds() > 0 && !pool.hasLongHolds() && !pool.hasSeenLongHoldsEnd();
        List<Holder> holders =
                pool.busy().isEmpty() ? List.copyOf(pool.recent().examples().values()) : pool.busy();
        return full && quick && (inUse || pool.wasInUseJustNow())
                ? Optional.of(
                        Verdict.of(Diagnosis.TOO_MUCH_DEMAND, fix(pool.setup().pool()))
                                .origins(holders))
                : Optional.empty();
    }

    private static String fix(PoolOptions options) {
        String limits = Stream.of(
                        options.queueIsBounded() ? "" : "bound the queue",
                        options.maxAcquireNanos() >= 0 ? "" : "set an acquire timeout")
                .filter(advice -> !advice.isEmpty())
                .collect(Collectors.joining(" and "));
        return (limits.isEmpty() ? "" : limits + "; then ") + "size the pool for the load";
    }
}
