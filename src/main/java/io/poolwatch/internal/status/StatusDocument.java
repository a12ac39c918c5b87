package io.poolwatch.internal.status;

import io.poolwatch.Counts;
import io.poolwatch.Diagnosis;
import io.poolwatch.PoolAdvice;
import io.poolwatch.Report;
import io.poolwatch.internal.diagnose.Causes;
import io.poolwatch.internal.diagnose.Text;
import io.poolwatch.internal.diagnose.Verdict;
import io.poolwatch.internal.engine.Watcher;
import io.poolwatch.internal.facts.Incident;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.live.inspect.OriginTime;
import io.poolwatch.internal.live.inspect.TimeAccounts;
import io.poolwatch.sizing.Demand;
import io.poolwatch.sizing.Sizing;
import io.poolwatch.sizing.Target;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The status of a service's pools, as maps and lists. It reads the ledgers and borrows no connection, so it answers
 * while a pool is dead. Each list has a bound, and the counts beside it say how much was left out.
 */
public final class StatusDocument {

    public static final int MAX_POOLS = 100;

    /** This bound is for one pool. Several pools share it. */
    private static final int MAX_REPORTS = 20;

    private static final int MAX_MESSAGE = 4000;

    /** It changes with a restart, by which a reader knows of one. */
    private static final String STARTED_AT = ProcessHandle.current()
            .info()
            .startInstant()
            .orElseGet(Instant::now)
            .truncatedTo(ChronoUnit.MILLIS)
            .toString();

    private static final Target TARGET = new Target(10, Target.DEFAULT_QUANTILE);

    private final Watcher watcher;
    private final PoolFacts pool;

    private final FactFields facts;

    private StatusDocument(Watcher watcher, int sharedBy) {
        this.watcher = watcher;
        this.pool = watcher.inspector().examine();

        this.facts = new FactFields(pool, sharedBy);
    }

    /** The same as JSON, which no setting of the host's can change. */
    public static String json(List<Watcher> watchers) {
        return Json.of(of(watchers));
    }

    /** It may read threads' stacks and run scopes' labels, so do not call it on an event loop. */
    public static Map<String, @Nullable Object> of(List<Watcher> watchers) {
        List<Object> pools = new ArrayList<>();
        for (int index : listed(watchers)) {
            Watcher watcher = watchers.get(index);
            String name = watcher.settings().name();
            pools.add(new StatusDocument(watcher, watchers.size())
                    .describe(name.isEmpty() ? "pool-" + (index + 1) : name));
        }
        return new Fields()
                .put("pools", pools)
                .put("pools_unlisted", watchers.size() - pools.size())
                .put("started_at", STARTED_AT)
                .toMap();
    }

    /** The positions of those that fit, in order. A starved pool is the last to be left out. */
    private static List<Integer> listed(List<Watcher> watchers) {
        Map<Boolean, List<Integer>> starved = IntStream.range(0, watchers.size())
                .boxed()
                .collect(Collectors.partitioningBy(
                        index -> watchers.get(index).inspector().starvedBy().isPresent()));
        return Stream.of(true, false)
                .flatMap(key -> starved.getOrDefault(key, List.of()).stream())
                .limit(MAX_POOLS)
                .sorted()
                .toList();
    }

    private Object describe(String name) {
        Counts counts = pool.counts();
        List<Report> reports = watcher.inspector().reports();
        Optional<Verdict> verdict =
                Causes.ofStatus(pool, watcher.inspector().starvedBy().isPresent());
        OptionalInt idle = watcher.idleConnections();
        List<Object> listedReports = reports(reports);
        return facts.counts(name)
                .put("idle", idle.isPresent() ? idle.getAsInt() : null)
                .put("acquired", counts.acquired())
                .put("released", counts.released())
                .put("gave_up", watcher.ledger().usage().gaveUp())
                .put("protect", watcher.settings().protect())
                .put("reclaim", watcher.settings().reclaim())
                .put("ask_database", watcher.settings().askDatabase())
                .put("reclaimed", counts.reclaimed())
                .put("rescued", rescues())
                .put("replaced", watcher.ledger().events().replacements())
                .put("starved", watcher.inspector().starvedBy().isPresent())
                .putAll(FactFields.diagnosis(verdict))
                .putAll(facts.holdersAndWaiters((holder, fields) -> {}))
                .put("origins_window_ms", TimeAccounts.WINDOW.toMillis())
                .put("origins", origins())
                .put("reports", listedReports)
                .put("reports_unlisted", reports.size() - listedReports.size())
                .put("incidents", incidents())
                .put("advice", advice(verdict))
                .toMap();
    }

    /** With several pools, only the newer incidents list their holders. */
    private List<Object> incidents() {
        List<Object> rows = new ArrayList<>();
        for (Incident incident : watcher.inspector().incidents().latest()) {
            rows.add(new Fields()
                    .put("started_at", incident.startedAt().toString())
                    .put(
                            "ended_at",
                            Optional.ofNullable(incident.endedAt())
                                    .map(Instant::toString)
                                    .orElse(null))
                    .put("cause", Text.word(incident.cause()))
                    .put("diagnosis", incident.diagnosis())
                    .put("origin", incident.origin().isEmpty() ? null : incident.origin())
                    .put(
                            "earlier_causes",
                            incident.earlierCauses().stream().map(Text::word).toList())
                    .put("peak_waiting", incident.peakWaiting())
                    .millis("longest_wait_ms", incident.longestWaitNanos())
                    .put("gave_up", incident.gaveUp())
                    .put(
                            "holders",
                            rows.size() < facts.rows(MAX_REPORTS)
                                    ? incident.holders().stream()
                                            .map(StatusDocument::alike)
                                            .toList()
                                    : List.of())
                    .toMap());
        }
        return rows;
    }

    private static Object alike(Incident.Holders holders) {
        return new Fields()
                .put("count", holders.count())
                .millis("age_ms", holders.oldestNanos())
                .put("state", holders.state())
                .put("origin", holders.origin())
                .put("sql", holders.sql())
                .toMap();
    }

    private List<Object> origins() {
        Map<String, OriginTime> top = watcher.inspector()
                .timeAccounts()
                .top(
                        facts.rows(FactFields.MAX_ORIGINS),
                        pool.holders(),
                        watcher.ledger().now());
        long whole = top.values().stream().mapToLong(OriginTime::heldNanos).sum();
        return top.entrySet().stream()
                .<Object>map(entry -> {
                    OriginTime time = entry.getValue();
                    return new Fields()
                            .put("origin", entry.getKey())
                            .share("share", time.heldNanos(), whole)
                            .put("borrows", time.borrows())
                            .percentile("hold_p50_ms", time.holds(), 0.5)
                            .percentile("hold_p99_ms", time.holds(), 0.99)
                            .millis("longest_open_ms", time.longestOpenNanos())
                            .percentile("wait_p50_ms", time.waits(), 0.5)
                            .percentile("wait_p99_ms", time.waits(), 0.99)
                            .share("sql_share", time.sqlNanos(), time.heldNanos())
                            .toMap();
                })
                .toList();
    }

    /** Those about the whole pool come first, and rescues, which ask nothing of the reader, last. */
    private List<Object> reports(List<Report> standing) {
        return standing.stream()
                .sorted(Comparator.comparing((Report report) -> report.lease() != null)
                        .thenComparing(report -> report.kind() == Report.Kind.RESCUED)
                        .thenComparingLong(report -> -report.count()))
                .limit(facts.rows(MAX_REPORTS))
                .<Object>map(report -> new Fields()
                        .put("kind", Text.word(report.kind()))
                        .put("count", report.count())
                        .put(
                                "message",
                                report.message()
                                        .substring(0, Math.min(report.message().length(), MAX_MESSAGE)))
                        .toMap())
                .toList();
    }

    /** Beside a fault, a size from the sound traffic before it would read as the cure. */
    private Object advice(Optional<Verdict> verdict) {
        PoolAdvice measured = watcher.inspector().advise(TARGET);
        PoolAdvice advice = verdict.filter(it -> it.diagnosis() != Diagnosis.TOO_MUCH_DEMAND)
                        .isPresent()
                ? new PoolAdvice(
                        measured.demand(), null, measured.saturated(), "No size cures this. Fix the cause first.")
                : measured;
        Optional<Demand> demand = Optional.ofNullable(advice.demand());
        return new Fields()
                .put(
                        "pool_size",
                        Optional.ofNullable(advice.sizing())
                                .map(Sizing::recommendedPoolSize)
                                .orElse(null))
                .put("target_wait_ms", TARGET.waitMs())
                .put("quantile", TARGET.quantile())
                .put("rate", demand.map(it -> Math.round(it.rate() * 10) / 10.0).orElse(null))
                .put(
                        "hold_ms",
                        demand.map(it -> Math.round(it.holdMs() * 100) / 100.0).orElse(null))
                .put("saturated", advice.saturated())
                .put("note", advice.note())
                .toMap();
    }

    private Map<String, Long> rescues() {
        Map<String, Long> counts = new LinkedHashMap<>();
        watcher.ledger().events().rescues().forEach((loss, count) -> counts.put(Text.word(loss), count));
        return counts;
    }
}
