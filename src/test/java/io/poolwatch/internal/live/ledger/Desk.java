package io.poolwatch.internal.live.ledger;

import io.poolwatch.LeaseListener;
import io.poolwatch.Report;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Custody.Proof;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.sql.Dialect;
import io.poolwatch.internal.upstream.Driver;
import io.poolwatch.internal.upstream.LateCancel;
import io.r2dbc.spi.Connection;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** A ledger with a clock that the test moves, and leases in any state with no connection behind them. */
public final class Desk implements LeaseListener {

    public static final Custody PROVABLE = new Custody(false, true, Proof.ALWAYS);
    public static final Custody MANAGED = new Custody(true, true, Proof.UNLESS_CANCELLED);
    public static final Origins SHOP = at("Shop", 7);

    public final Ledger ledger;
    /** What the ledger told its listener, with times in milliseconds. */
    public final List<String> heard = new ArrayList<>();

    public final List<Report> reports = new ArrayList<>();
    private final Set<Lease> begunBySql = new HashSet<>();
    public Runnable onNews = () -> {};
    public Dialect dialect = Dialect.POSTGRESQL;
    public LateCancel lateCancel = LateCancel.TAKES_BACK;
    public Supplier<WeakReference<Object>> handles = () -> new WeakReference<>(this);
    public int news;
    /** Far from zero, as a real clock is. */
    public long now = ms(1_000_000);

    public Desk(int size) {
        ledger = new Ledger(size, () -> now, this, () -> {
            news++;
            onNews.run();
        });
    }

    public static long ms(long millis) {
        return millis * 1_000_000;
    }

    public static Origin line(String type, int line) {
        return new Origin(() -> List.of(new Frame("com.example." + type, "run", type + ".java", line)));
    }

    public static Origins at(String type, int line) {
        return from(line(type, line));
    }

    public static Origins from(Origin site) {
        return new Origins(site, Origin.UNKNOWN, Origin.UNKNOWN, "");
    }

    public static Scope scope(String label) {
        return new Scope(() -> label);
    }

    /** Does to a lease what the collector does once its borrower has dropped it. */
    public static void collect(Lease lease) {
        lease.grant().handle().clear();
    }

    public void pass(long millis) {
        now += ms(millis);
    }

    public Lease ask() {
        return ledger.ask(SHOP, null, this);
    }

    public Lease grant(Lease lease, Custody custody) {
        Transaction transaction = new Transaction(
                new Driver() {
                    @Override
                    public boolean inTransaction(Connection connection) {
                        return begunBySql.contains(lease);
                    }
                },
                null,
                false);
        ledger.grant(
                lease,
                new Grant(this, handles.get(), lateCancel, transaction, (over, open, now) -> {}),
                custody,
                dialect);
        return lease;
    }

    public Lease lend(Origins origins, Scope scope, Custody custody) {
        return grant(ledger.ask(origins, scope, this), custody);
    }

    /** A lease outside any scope, of whose owner nothing is known. */
    public Lease lend() {
        return lend(SHOP, null, Custody.UNKNOWN);
    }

    /** A lease of a request that still runs. */
    public Lease owned() {
        return lend(SHOP, scope("GET /books"), PROVABLE);
    }

    /** A lease that is proven leaked, as its request has completed. */
    public Lease leak() {
        return end(owned(), ScopeEnd.CANCELLED);
    }

    public static Lease end(Lease lease, ScopeEnd how) {
        lease.scope().end(how);
        lease.scope().settle();
        return lease;
    }

    public Work start(Lease lease, Work.Kind kind, Execution execution, long demand) {
        Work work = new Work(kind, execution);
        lease.startWork(work, now);
        work.request(demand);
        return work;
    }

    /** Starts a statement that waits for the database. */
    public Work run(Lease lease, String sql) {
        return start(lease, Work.Kind.STATEMENT, new Execution(sql, Origin.UNKNOWN), 1);
    }

    /** Starts a statement whose reader has had the one row that it asked for, and gives the work on its rows. */
    public Work read(Lease lease, String sql) {
        Work statement = run(lease, sql);
        statement.receive();
        Work rows = start(lease, Work.Kind.ROWS, statement.execution(), 1);
        rows.receive();
        lease.endWork(statement, true, now);
        return rows;
    }

    public Lease ran(Lease lease, String sql) {
        lease.endWork(run(lease, sql), true, now);
        return lease;
    }

    public Lease command(Lease lease, Work.Command command) {
        if (command == Work.Command.BEGIN_IMPLICITLY) {
            begunBySql.add(lease);
        }
        Work work = new Work(command);
        lease.grant().transaction().sent(work);
        lease.startWork(work, now);
        lease.grant().transaction().answered(work, false);
        lease.endWork(work, true, now);
        return lease;
    }

    public Lease begin(Lease lease) {
        return command(lease, Work.Command.BEGIN);
    }

    public Lease giveBack(Lease lease) {
        ledger.startReturn(lease);
        ledger.endReturn(lease, false);
        return lease;
    }

    public LeaseView view(Lease lease) {
        return lease.view(now);
    }

    @Override
    public void waited(long nanos, boolean granted) {
        heard.add((granted ? "granted after " : "gave up after ") + nanos / 1_000_000);
    }

    @Override
    public void held(long nanos) {
        heard.add("held " + nanos / 1_000_000);
    }

    @Override
    public void reported(Report report) {
        reports.add(report);
    }
}
