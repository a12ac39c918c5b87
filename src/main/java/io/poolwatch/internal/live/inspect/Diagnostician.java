package io.poolwatch.internal.live.inspect;

import io.poolwatch.Usage;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.RecentPast;
import io.poolwatch.internal.facts.Settings;
import io.poolwatch.internal.facts.Twins;
import io.poolwatch.internal.facts.Unlent;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.facts.Waiter;
import io.poolwatch.internal.live.inspect.PoolProbe.SessionView;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LedgerView;
import io.poolwatch.internal.live.ledger.Scope;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Gathers what the causes need to know: what each holder waits for, the pool's own counts, and the recent past.
 *
 * <p>The inspector samples here in each round, and anyone may ask for the pool's view at any time. No borrower ever
 * takes this lock.
 */
final class Diagnostician {

    /** With a longer {@code starvedAfter}, the recent past is still this long. */
    private static final long MAX_PAST = Duration.ofMinutes(1).toNanos();

    /** Past this many, waiters are only counted and not told apart. */
    private static final int MAX_WAITERS_READ = 1000;

    /** The sums are from before its round, so that the first sample after a quiet spell leaves nothing out. */
    private record Sample(long at, Usage before, Map<WaitState, Integer> counts, Map<WaitState, Sighting> examples) {

        int busy() {
            return counts.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    private final PoolProbe pool;
    private final PoolGap gap;
    private final Sampler sampler;
    private final DatabaseWatch database;
    private final FailedBorrows failures;
    private final Deque<Sample> samples = new ArrayDeque<>();
    private Usage lastUsage = new Usage(0, 0, 0, 0, 0, 0, 0);

    Diagnostician(PoolProbe pool, PoolGap gap, DatabaseWatch database, FailedBorrows failures) {
        this.database = database;
        this.failures = failures;
        this.pool = pool;
        this.gap = gap;
        this.sampler = new Sampler(pool);
    }

    /** Takes one round's sample, and gives its holders. */
    synchronized List<Sighting> sample(LedgerView view, Settings settings) {
        List<Sighting> holders = sampler.holders(view);
        forgetOld(view, settings);
        samples.add(sampleOf(holders, view));
        lastUsage = view.usage();
        return holders;
    }

    /** The pool's view between rounds. */
    synchronized PoolFacts examine(LedgerView view, Settings settings) {
        forgetOld(view, settings);
        return examine(view, sampler.holders(view), settings);
    }

    synchronized PoolFacts examine(LedgerView view, List<Sighting> holders, Settings settings) {
        Map<WaitState, Integer> counts = new EnumMap<>(WaitState.class);
        Map<WaitState, Sighting> latest = new EnumMap<>(WaitState.class);
        Deque<Sample> all = new ArrayDeque<>(samples);
        all.add(sampleOf(holders, view));
        for (Sample sample : all) {
            sample.counts().forEach((state, count) -> counts.merge(state, count, Integer::sum));
            latest.putAll(sample.examples());
        }
        Map<WaitState, Holder> examples = new EnumMap<>(WaitState.class);
        latest.forEach((state, sighting) -> examples.put(state, sighting.holder()));
        int busyJustNow = all.stream()
                .filter(sample -> view.now() - sample.at() <= RecentPast.JUST_NOW.toNanos())
                .mapToInt(Sample::busy)
                .max()
                .orElseThrow();
        List<SessionView> unlent = view.waiters().isEmpty() ? List.of() : pool.unlentSessions(view.now());
        return new PoolFacts(
                view.counts(),
                view.accounted(),
                view.lastFailure(),
                holders.stream().map(Sighting::holder).toList(),
                waitersOf(view),
                new RecentPast(view.usage().since(all.getFirst().before()), counts, examples, busyJustNow),
                pool.counts(),
                new Unlent(
                        gap.lost(),
                        gap.unseen(),
                        sampler.blockageOf(unlent, view.now()),
                        unlent.stream()
                                .flatMap(session -> session.abandoned().stream())
                                .toList()),
                settings.starvedAfter().toNanos(),
                pool.setup().protecting(settings.protect()),
                database.facts(view.now()),
                failures.present(),
                Twins.NONE);
    }

    private static List<Waiter> waitersOf(LedgerView view) {
        List<Waiter> waiters = new ArrayList<>(view.waiters().size());
        for (Lease lease : view.waiters()) {
            Scope scope = lease.scope();
            waiters.add(new Waiter(
                    scope == null ? Waiter.NO_SCOPE : scope.id(),
                    Math.max(0, view.now() - lease.askedAt()),
                    view.counts().acquired() == 0 ? -1 : view.newestServedAsk() - lease.askedAt(),
                    waiters.size() < MAX_WAITERS_READ ? lease.view(view.now()).facts() : null));
        }
        return List.copyOf(waiters);
    }

    private void forgetOld(LedgerView view, Settings settings) {
        long past = Math.min(MAX_PAST, settings.starvedAfter().toNanos());
        while (!samples.isEmpty() && view.now() - samples.getFirst().at() > past) {
            samples.removeFirst();
        }
    }

    private Sample sampleOf(List<Sighting> holders, LedgerView view) {
        Map<WaitState, Integer> counts = new EnumMap<>(WaitState.class);
        Map<WaitState, Sighting> examples = new EnumMap<>(WaitState.class);
        for (Sighting holder : holders) {
            if (!holder.lease().leaked()) {
                counts.merge(holder.waitsFor(), 1, Integer::sum);
                examples.putIfAbsent(holder.waitsFor(), holder);
            }
        }
        return new Sample(view.now(), lastUsage, counts, examples);
    }
}
