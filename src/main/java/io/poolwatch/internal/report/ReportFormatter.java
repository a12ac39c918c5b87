package io.poolwatch.internal.report;

import static io.poolwatch.internal.diagnose.Text.row;
import static io.poolwatch.internal.diagnose.Text.time;
import static io.poolwatch.internal.diagnose.Text.where;

import io.poolwatch.CloseProgress;
import io.poolwatch.Counts;
import io.poolwatch.Evidence;
import io.poolwatch.LeaseInfo;
import io.poolwatch.Loss;
import io.poolwatch.Report;
import io.poolwatch.Report.Kind;
import io.poolwatch.internal.diagnose.LeakFix;
import io.poolwatch.internal.diagnose.LossText;
import io.poolwatch.internal.diagnose.Text;
import io.poolwatch.internal.diagnose.Verdict;
import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.LeaseState;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.TransactionState;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Lays out the reports of one pool. Each begins with the cause, the origin and the fix, and the facts follow. */
public final class ReportFormatter {

    private static final int MAX_GROUPS_LISTED = 10;

    /** A borrow that did what is known to lose a connection inside the pool. */
    public record Suspect(LeaseFacts lease, Loss loss) {}

    private final String poolName;
    private final Counts counts;

    private final Setup setup;

    public ReportFormatter(String poolName, Counts counts, Setup setup) {
        this.setup = setup;
        this.poolName = poolName;
        this.counts = counts;
    }

    public Report leak(LeaseFacts lease, boolean reclaimed) {
        String evidence = lease.evidence() == Evidence.SCOPE_ENDED
                ? "scope ended with no return under way"
                : "unreachable: the handle was collected unreturned";
        if (lease.loss() != null) {
            evidence = explain(lease.loss(), lease);
        }
        return leak(lease, evidence, reclaimed ? row("reclaimed", "it is rolled back and goes back to the pool") : "");
    }

    public static String borrowed(LeaseFacts lease) {
        return "borrowed " + where(lease);
    }

    /** At the end of a test, the test itself is the scope. */
    public Report notReturned(LeaseFacts lease) {
        return lease.leaked() ? leak(lease, false) : leak(lease, "still out when the test ended", "");
    }

    public Report takenBack(LeaseFacts lease) {
        String harm = lease.transaction().isOpen()
                ? "the next borrower inherits its open transaction"
                : "the next borrower may get it while it is still in use";
        String evidence = lease.state() == LeaseState.TAKEN_BACK
                ? "a cancel reached create() after the handover. No leak, but " + harm
                : "a cancel reached create() after the handover. A suspicion, since a wrapper hides the pool: if it is"
                        + " r2dbc-pool, " + harm + "; with no pool, the connection stays open";
        if (lease.transaction().isOpen() && LeakFix.isFrameworksOwn(lease)) {
            evidence = explain(Loss.DIRTY_TAKE_BACK, lease) + ". No leak, but " + harm;
        }
        String fix = LeakFix.ofTakeBack(lease, setup);
        return aboutLease(
                Kind.TAKEN_BACK,
                "Connection taken back " + where(lease) + borrowedRow(lease) + row("evidence", evidence)
                        + row("likely fix", fix) + facts(lease),
                lease);
    }

    public Report rescued(LeaseFacts lease, Loss loss) {
        return aboutLease(
                Kind.RESCUED,
                "Connection rescued " + where(lease) + borrowedRow(lease) + row("evidence", explain(loss, lease))
                        + row(
                                "likely fix",
                                LossText.cured(loss, lease, setup) + ". Repeats are only counted, in poolwatch.rescued")
                        + facts(lease),
                lease);
    }

    public Report openTransaction(LeaseFacts lease) {
        String harm = lease.transaction() == TransactionState.BEGUN_BY_CALL
                ? "r2dbc-pool rolls it back, so its work is lost"
                : "r2dbc-pool does not know of it, so the next borrower inherits it, locks and all";
        if (setup.protects() && counts.size() > 0) {
            harm = "it is rolled back, so its work is lost";
        } else if (counts.size() == 0) {
            harm = "its work is lost or, if there is a pool behind this factory, the next borrower may inherit it";
        }
        return aboutLease(
                Kind.OPEN_TRANSACTION,
                "Connection returned inside an open transaction " + where(lease) + borrowedRow(lease)
                        + row("evidence", "no commit or rollback came before close(); " + harm)
                        + row(
                                "likely fix",
                                "commit or roll back on every path, and begin with beginTransaction(), not with SQL")
                        + facts(lease),
                lease);
    }

    public Report broken(LeaseFacts lease) {
        return aboutLease(
                Kind.BROKEN,
                "Connection broke " + where(lease) + borrowedRow(lease)
                        + row(
                                "evidence",
                                "the connection broke inside a transaction. Unless its commit was on its way, the database rolls that back")
                        + row(
                                "likely fix",
                                "look for a restart or a failover of the database, or a proxy that resets connections")
                        + facts(lease),
                lease);
    }

    public Report failed(long borrows, Verdict verdict) {
        return new Report(
                Kind.FAILED,
                "Borrows failed: " + Text.count(borrows, "caller") + " got an error instead of a connection"
                        + verdict(verdict) + pool(),
                null,
                verdict.diagnosis(),
                borrows);
    }

    public Report replaced(LeaseFacts lease) {
        boolean reclaimed = lease.unwrapped() && lease.state() == LeaseState.RECLAIMED;
        String fix = reclaimed
                ? "mend the leak that is reported for this borrow"
                : "look for the driver's error just before this";
        String why = reclaimed
                ? "it was taken from a borrower who can still reach the driver's own connection"
                : "its transaction could not be rolled back";
        return aboutLease(
                Kind.REPLACED,
                "Connection replaced " + where(lease) + borrowedRow(lease)
                        + row("evidence", why + ", so it was closed and the pool opens another")
                        + row("likely fix", fix) + facts(lease),
                lease);
    }

    public Report outsideTransaction(LeaseFacts lease) {
        return aboutLease(
                Kind.OUTSIDE_TRANSACTION,
                "Statement ran outside its transaction " + where(lease) + borrowedRow(lease)
                        + row("evidence", "it came after the rollback and was still wanted, so it ran in auto-commit")
                        + row(
                                "likely fix",
                                "let a timeout or a cancel around an inner transaction fail the outer one"
                                        + " too, and read each result before its transaction ends")
                        + facts(lease),
                lease);
    }

    public Report held(LeaseFacts lease, String evidence, Verdict verdict, String holders) {
        return new Report(
                Kind.OVERDUE,
                "Connection held for " + time(lease.ageNanos()) + " " + where(lease) + verdict(verdict)
                        + row("evidence", evidence + ": a suspicion, not a proof") + facts(lease)
                        + holders,
                new LeaseInfo(lease),
                verdict.diagnosis(),
                1);
    }

    public Report starved(String symptom, Verdict verdict, String holders) {
        return new Report(
                Kind.STARVED,
                "Pool starved: " + symptom + verdict(verdict) + row("evidence", "starved: a suspicion, not a proof")
                        + pool() + holders,
                null,
                verdict.diagnosis(),
                1);
    }

    /** The suspect is the last borrow at which the pool was seen to risk such a loss. */
    public Report lost(int connections, Verdict verdict, Optional<Suspect> suspect) {
        String seen = suspect.map(it -> row("origin", Text.origin(it.lease()))
                        + row("evidence", explain(it.loss(), it.lease()))
                        + row("cure", LossText.cure(it.loss(), it.lease(), setup)))
                .orElse("");
        return new Report(
                Kind.LOST,
                "Lost inside the pool: " + Text.count(connections, "connection") + verdict(verdict) + seen + pool(),
                null,
                verdict.diagnosis(),
                connections);
    }

    private Report leak(LeaseFacts lease, String evidence, String more) {
        return aboutLease(
                Kind.LEAK,
                "Connection leak " + where(lease) + borrowedRow(lease) + row("evidence", evidence)
                        + row("likely fix", LeakFix.of(lease, setup)) + more + facts(lease),
                lease);
    }

    private static String explain(Loss loss, LeaseFacts lease) {
        return LossText.name(loss) + ": " + LossText.what(loss, lease.origins().isSpring());
    }

    private static Report aboutLease(Kind kind, String message, LeaseFacts lease) {
        return new Report(kind, message, new LeaseInfo(lease), null, 1);
    }

    private static String verdict(Verdict verdict) {
        return row("diagnosis", verdict.sentence())
                + verdict.leads().stream()
                        .map(lead -> row(lead.name(), lead.text()))
                        .collect(Collectors.joining())
                + row("likely fix", verdict.fix())
                + (verdict.confirm().isEmpty() ? "" : row("confirm", verdict.confirm()));
    }

    private static String borrowedRow(LeaseFacts lease) {
        return row(
                "borrowed",
                lease.origin()
                        .frame()
                        .map(Frame::toString)
                        .orElse("by " + (lease.origins().isJooq() ? "jOOQ" : "a framework, or with call sites off")
                                + ": go by the scope and the SQL"));
    }

    private String facts(LeaseFacts lease) {
        List<Frame> trace = lease.origin().trace();
        ScopeEnd end = lease.scopeEnd();
        String scope = lease.label()
                .map(label -> (label.isBlank() ? "unlabelled" : label) + ", which "
                        + (end == null ? "still runs" : Text.ending(end)))
                .orElse("none");
        return IntStream.range(1, trace.size())
                        .mapToObj(i -> row("called from", trace.get(i).toString()))
                        .collect(Collectors.joining())
                + row("scope", scope)
                + lease.traceId().map(id -> row("trace id", id)).orElse("")
                + row("age", time(lease.ageNanos()) + ", of which " + time(lease.sqlNanos()) + " in SQL")
                + row("last SQL", lease.sql().orElse("none"))
                + row("transaction", lease.transaction().isOpen() ? "open" : "none")
                + (lease.state().isOpen() ? row("close()", close(lease.close())) : "")
                + pool();
    }

    private static String close(CloseProgress progress) {
        return switch (progress) {
            case NEVER_CALLED -> "never called";
            case NEVER_SUBSCRIBED -> "called but never subscribed";
            case NEVER_FINISHED -> "subscribed but never finished";
        };
    }

    private String pool() {
        return row(
                "pool",
                (poolName.isEmpty() ? "" : poolName + ", ") + (counts.size() > 0 ? "size " + counts.size() + ": " : "")
                        + counts.busy() + " busy, " + counts.leaked() + " leaked, " + counts.waiting() + " waiting");
    }

    /** Equal holders make one line, with the age and the trace of the oldest. */
    public static String holders(List<Holder> holders) {
        Map<String, List<Holder>> groups = holders.stream()
                .limit(Text.MAX_GROUPED)
                .collect(Collectors.groupingBy(Text::doing, LinkedHashMap::new, Collectors.toList()));
        StringBuilder rows = new StringBuilder();
        int listed = 0;
        for (Map.Entry<String, List<Holder>> group :
                groups.entrySet().stream().limit(MAX_GROUPS_LISTED).toList()) {
            int size = group.getValue().size();
            String age = time(group.getValue().get(0).lease().ageNanos());
            String trace = group.getValue()
                    .get(0)
                    .lease()
                    .traceId()
                    .map(id -> " (trace " + id + ")")
                    .orElse("");
            rows.append(row("held", (size == 1 ? age : size + " x up to " + age) + ", " + group.getKey() + trace));
            listed += size;
        }
        return rows + (listed < holders.size() ? row("held", "and " + (holders.size() - listed) + " more") : "");
    }
}
