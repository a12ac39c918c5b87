package io.poolwatch.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Counts;
import io.poolwatch.Diagnosis;
import io.poolwatch.LeaseInfo;
import io.poolwatch.Loss;
import io.poolwatch.internal.diagnose.Verdict;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Frame;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.TransactionState;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.ScopeDetails;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.upstream.LateCancel;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReportFormatterTest {

    private static final Origins SPRING = Desk.from(Origin.ofMethod("org.springframework.r2dbc.Utils", "get"));

    private final Desk desk = new Desk(4);
    private final ReportFormatter formatter =
            new ReportFormatter("orders", new Counts(4, 1, 2, 3, 0, 0, 0, 0, 0), Setup.UNKNOWN);

    @Test
    void aLeakShowsEveryFactInItsRow() {
        Origin site = new Origin(
                () -> List.of(new Frame("a.Shop", "find", "Shop.java", 7), new Frame("a.Web", "get", "Web.java", 9)));
        Lease lease = desk.begin(desk.lend(Desk.from(site), traced(), Desk.PROVABLE));
        Work work = desk.run(lease, "SELECT 'secret'");
        desk.pass(999);
        lease.endWork(work, true, desk.now);
        desk.pass(501);
        Desk.end(lease, ScopeEnd.of(new IllegalStateException()));

        assertThat(formatter.leak(desk.view(lease).facts(), true).message()).isEqualTo("""
                Connection leak at Shop.java:7
                  borrowed     a.Shop.find(Shop.java:7)
                  evidence     scope ended with no return under way
                  likely fix   an error or a timeout skips the return; borrow with usingWhen(factory.create(), work, Connection::close)
                  reclaimed    it is rolled back and goes back to the pool
                  called from  a.Web.get(Web.java:9)
                  scope        GET /books, which ended with an error (IllegalStateException)
                  trace id     abc
                  age          1.5 s, of which 999 ms in SQL
                  last SQL     SELECT ?
                  transaction  open
                  close()      never called
                  pool         orders, size 4: 1 busy, 2 leaked, 3 waiting""");
    }

    @Test
    void aReplacementSaysWhereToLook() {
        assertThat(formatter.replaced(desk.view(desk.lend()).facts()).message())
                .contains("likely fix   look for the driver's error");
    }

    @Test
    void whatIsUnknownIsSaidToBe() {
        Lease lease = desk.lend(Origins.UNKNOWN, null, Custody.UNKNOWN);
        lease.markCloseCalled();
        Desk.collect(lease);
        assertThat(new ReportFormatter("", new Counts(0, 0, 1, 0, 0, 0, 0, 0, 0), Setup.UNKNOWN)
                        .notReturned(desk.view(lease).facts())
                        .message())
                .startsWith("""
                Connection leak at an unknown line
                  borrowed     by a framework, or with call sites off: go by the scope and the SQL
                  evidence     unreachable: the handle was collected unreturned
                """)
                .endsWith("""
                Connection::close)
                  scope        none
                  age          0 ms, of which 0 ms in SQL
                  last SQL     none
                  transaction  none
                  close()      called but never subscribed
                  pool         0 busy, 1 leaked, 0 waiting""");
    }

    @Test
    void aLeaseThatIsOnlyStillOutIsNotCalledProven() {
        Lease lease = desk.lend(Desk.SHOP, Desk.scope(" "), Desk.PROVABLE);
        assertThat(formatter.notReturned(desk.view(lease).facts()).message())
                .contains("still out when the test ended", "unlabelled, which still runs");
        assertThat(ReportFormatter.borrowed(desk.view(lease).facts())).isEqualTo("borrowed at Shop.java:7");
        assertThat(new LeaseInfo(desk.view(lease).facts()).toString()).isEqualTo("0 ms, idle, at Shop.java:7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TAKES_BACK | false | false | after the handover. No leak, but the next borrower may get it while it is still in use
            TAKES_BACK | true  | false | after the handover. No leak, but the next borrower inherits its open transaction
            UNKNOWN    | false | false | A suspicion, since a wrapper hides the pool
            TAKES_BACK | true  | true  | dirty take-back: a cancel reached r2dbc-pool while Spring began a transaction
            TAKES_BACK | false | true  | a cancel reached create() after the handover
            """)
    void aTakeBackSaysWhatHarmItDoes(LateCancel pool, boolean open, boolean spring, String evidence) {
        desk.lateCancel = pool;
        Lease lease = desk.lend(spring ? SPRING : Desk.SHOP, null, Desk.MANAGED);
        desk.ledger.cancel(open ? desk.begin(lease) : lease, true);
        assertThat(formatter.takenBack(desk.view(lease).facts()).message())
                .contains(evidence)
                .doesNotContain("close()  ");
    }

    @ParameterizedTest
    @CsvSource({"BEGUN_BY_CALL, its work is lost", "BEGUN_OTHERWISE, the next borrower inherits it"})
    void anOpenTransactionsHarmDependsOnHowItBegan(TransactionState state, String harm) {
        Lease lease = desk.giveBack(desk.command(
                desk.lend(),
                state == TransactionState.BEGUN_BY_CALL ? Work.Command.BEGIN : Work.Command.BEGIN_IMPLICITLY));
        assertThat(formatter.openTransaction(desk.view(lease).facts()).message())
                .contains(harm);
    }

    @Test
    void aLossInsideThePoolNamesItsSuspect() {
        ReportFormatter.Suspect suspect =
                new ReportFormatter.Suspect(desk.view(desk.lend()).facts(), Loss.LOST_CANCEL);
        Verdict verdict = new Verdict(
                Diagnosis.LOST_INSIDE_THE_POOL, "why", List.of(new Verdict.Lead("thread", "t")), "how", "look", "");
        assertThat(formatter.lost(2, verdict, Optional.of(suspect)).message()).startsWith("""
                Lost inside the pool: 2 connections
                  diagnosis    why
                  thread       t
                  likely fix   how
                  confirm      look
                  origin       Shop.run (Shop.java:7)
                  evidence     lost cancel: r2dbc-pool missed a cancel, and handed a connection to a caller who had gone
                  cure         leave poolwatch.protect""");
    }

    @Test
    void holdersThatDoTheSameShareARowAndTenRowsAreShown() {
        desk.ran(desk.lend(Desk.SHOP, traced(), Desk.PROVABLE), "SELECT a");
        desk.pass(20);
        desk.ran(desk.lend(), "SELECT a");
        IntStream.rangeClosed(11, 19).forEach(line -> desk.lend(Desk.at("Shop", line), null, Custody.UNKNOWN));
        assertThat(holders())
                .startsWith("\n  held         2 x up to 20 ms, idle, at Shop.java:7: SELECT a (trace abc)\n")
                .endsWith("\n  held         0 ms, idle, at Shop.java:19");
        desk.lend();
        assertThat(holders()).endsWith("Shop.java:19\n  held         and 1 more");
    }

    private String holders() {
        return ReportFormatter.holders(desk.ledger.view().holders().stream()
                .map(LeaseView::facts)
                .map(Holder::of)
                .toList());
    }

    private static Scope traced() {
        return new Scope(new ScopeDetails() {
            @Override
            public String label() {
                return "GET /books";
            }

            @Override
            public String traceId() {
                return "abc";
            }
        });
    }
}
