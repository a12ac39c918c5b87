package io.poolwatch.internal.live.probe;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Poolwatch;
import io.poolwatch.internal.chain.Probe;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.live.inspect.PoolProbe;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Ledger;
import io.poolwatch.internal.live.ledger.LedgerView;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.wrap.Wire;
import io.r2dbc.spi.Connection;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** When a caller that waits for a connection is taken to be a holder's own. */
class NestingTest {

    private final Wire wire = new Wire(false);
    private final Ledger ledger = wire.watcher.ledger();

    @Test
    void aBorrowInsideTheWorkOfAHolderIsCertain() {
        Mono<Connection> outer = wire.create();
        wire.empty = true;
        Mono.usingWhen(outer, c -> wire.create(), Connection::close).subscribe();
        outer.flatMap(c -> wire.create()).subscribe();
        assertThat(nested().values()).extracting(PoolProbe.Nested::certain).containsExactly(true, true);
    }

    @Test
    void siblingsInOneRequestAreNotNested() {
        Mono<Object> holder = wire.create().flatMap(c -> Mono.never());
        wire.empty = true;
        Poolwatch.scope(Flux.merge(holder, wire.create())).subscribe();
        assertThat(nested()).isEmpty();
    }

    /** The holder borrows at Shop.java:7 and goes idle. A negative delay is a caller who asked before that. */
    @ParameterizedTest
    @CsvSource({
        "true, Other, 1, true, 1000, true",
        "true, Other, 1, true, 1001, false",
        "true, Other, 1, true, 0, true",
        "true, Other, 1, true, -1, false",
        "true, Other, 1, false, 0, false",
        "true, Shop, 8, false, 0, true",
        "true, Shop, 7, true, 0, false",
        "false, Shop, 8, true, 0, true",
        "false, Shop, 8, false, 0, false",
        "false, Other, 1, true, 0, false"
    })
    void aCallerOutsideAnyScopeIsSuspectedByItsTimeItsClassAndItsWaiting(
            boolean scoped, String type, int line, boolean awaited, int delay, boolean suspected) {
        Desk desk = new Desk(1);
        desk.lend(Desk.SHOP, scoped ? Desk.scope("job") : null, Desk.PROVABLE);
        desk.pass(delay);
        Probe probe = new Probe();
        if (awaited) {
            probe.mono().toFuture();
        } else {
            probe.mono().subscribe();
        }
        desk.ledger.ask(Desk.at(type, line), null, probe.subscriber);
        desk.pass(3000);
        assertThat(nested(desk.ledger))
                .hasSize(suspected ? 1 : 0)
                .allSatisfy((holder, borrow) -> assertThat(borrow.certain()).isFalse());
    }

    @ParameterizedTest
    @CsvSource({
        "true, 8, false, 0, true",
        "false, 8, false, 0, false",
        "true, 8, false, -1, false",
        "true, 7, false, 0, false",
        "true, 7, true, 0, true"
    })
    void aDetachedCallerOfTheHoldersScopeIsSuspectedUnlessItIsATwin(
            boolean sameScope, int line, boolean reading, int delay, boolean suspected) {
        Desk desk = new Desk(1);
        Lease holder = desk.owned();
        if (reading) {
            desk.read(holder, "SELECT a");
        }
        desk.pass(delay);
        desk.ledger.ask(
                Desk.at("Shop", line),
                sameScope ? holder.scope() : Desk.scope("other"),
                Probe.of(Probe::mono).subscriber);
        assertThat(nested(desk.ledger)).hasSize(suspected ? 1 : 0);
    }

    /** Such a holder is likely a leak that no collection has proven yet, and any caller may queue behind it. */
    @ParameterizedTest
    @CsvSource({"Other, true, false", "Shop, false, false", "Other, true, true"})
    void aHolderWhoseRequestHasCompletedNeedsBothSigns(String type, boolean awaited, boolean cancelledAfterItsValue) {
        Desk desk = new Desk(1);
        Desk.end(desk.owned(), cancelledAfterItsValue ? ScopeEnd.CANCELLED_AFTER_VALUE : ScopeEnd.COMPLETED);
        Probe probe = new Probe();
        if (awaited) {
            probe.mono().toFuture();
        } else {
            probe.mono().subscribe();
        }
        desk.ledger.ask(Desk.at(type, 8), null, probe.subscriber);

        assertThat(nested(desk.ledger)).isEmpty();
    }

    @Test
    void oneStrayCallerExplainsOneHolder() {
        Desk desk = new Desk(2);
        Scope scope = desk.owned().scope();
        desk.lend(Desk.SHOP, scope, Desk.PROVABLE);
        desk.ledger.ask(Desk.at("Shop", 8), scope, Probe.of(Probe::mono).subscriber);
        assertThat(nested(desk.ledger)).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"false, true, 1", "true, true, 0", "false, false, 0"})
    void aCallerInTheScopesPipelineIsSuspectedOnlyOfAHolderOfThatScopeOutsideIt(
            boolean attached, boolean sameScope, int suspects) {
        Desk desk = new Desk(1);
        Lease holder = desk.lend(Desk.SHOP, Desk.scope("job"), attached ? Desk.PROVABLE : Custody.UNKNOWN);
        desk.ledger.ask(
                Desk.at("Shop", 8),
                sameScope ? holder.scope() : null,
                Probe.of(probe -> Poolwatch.scope(probe.mono())).subscriber);
        assertThat(nested(desk.ledger)).hasSize(suspects);
    }

    private Map<Lease, PoolProbe.Nested> nested() {
        return nested(ledger);
    }

    private static Map<Lease, PoolProbe.Nested> nested(Ledger ledger) {
        LedgerView view = ledger.view();
        return Nesting.find(view.holders(), view.waiters(), view.now());
    }
}
