package io.poolwatch.internal.live.wrap;

import static io.poolwatch.internal.live.ledger.Desk.ms;
import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Loss;
import io.poolwatch.Poolwatch;
import io.poolwatch.WatchOptions;
import io.poolwatch.WatchedConnectionFactory;
import io.poolwatch.internal.chain.PassThrough;
import io.poolwatch.internal.chain.Probe;
import io.poolwatch.internal.engine.HiddenPools;
import io.poolwatch.internal.engine.Watcher;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.LeaseEvents;
import io.poolwatch.internal.live.ledger.LeaseView;
import io.poolwatch.internal.live.origin.BlockingTask;
import io.poolwatch.internal.live.origin.Callers;
import io.poolwatch.internal.live.origin.LineBudget;
import io.poolwatch.testing.Failing;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.publisher.TestPublisher;

class WatcherTest {

    private final Wire wire = new Wire(false);
    private final Watcher watcher = wire.watcher;

    @Test
    void linesAreFreeForABurstThenSampledAndFreeForAMinuteAfterAnAlert() {
        AtomicLong now = new AtomicLong(ms(5000));
        LineBudget budget = new LineBudget(now::get);
        now.addAndGet(ms(7));
        assertThat(taken(budget, 50_000)).as("the burst, and the saved samples").isEqualTo(20_001 + 20);
        now.addAndGet(ms(40));
        assertThat(taken(budget, 100)).isEqualTo(2);
        budget.alert("");
        now.addAndGet(ms(59_999));
        assertThat(taken(budget, 50_000)).isEqualTo(50_000);
        now.addAndGet(ms(1));
        assertThat(taken(budget, 100)).isEqualTo(20);
    }

    @Test
    void anAlertLeavesScopesOfOtherKindsToTheSample() {
        AtomicLong now = new AtomicLong();
        LineBudget budget = new LineBudget(now::get);
        taken(budget, 50_000);
        budget.alert("GET /orders");
        Mono<Object> calls = Mono.fromCallable(() -> taken(budget, 100));

        assertThat(Poolwatch.scope("GET /orders", calls).block()).asString().isEqualTo("100");
        assertThat(Poolwatch.scope("GET /books", calls.hide()).block())
                .asString()
                .isEqualTo("0");

        budget.missedALine();
        budget.missedALine();
        assertThat(Poolwatch.scope("GET /books", calls).block()).asString().isEqualTo("0");
        now.addAndGet(ms(1000));
        budget.missedALine();
        assertThat(Poolwatch.scope("GET /books", calls).block()).asString().isEqualTo("100");
    }

    @Test
    void aBusyServiceHasItsLinesSampledThroughAPauseAndAllTakenOnceItIsQuiet() {
        AtomicLong now = new AtomicLong();
        LineBudget budget = new LineBudget(now::get);
        taken(budget, 1_000_000);

        now.addAndGet(ms(5000));
        assertThat(taken(budget, 1000)).isEqualTo(20);
        now.addAndGet(ms(17_000));
        assertThat(taken(budget, 1000)).isEqualTo(1000);
    }

    @Test
    void theWayPastAUsingWhenIsWalkedOnlyForAReader() {
        AtomicInteger looks = new AtomicInteger();
        Watcher unread = new Watcher(wire, watcher.settings(), wire.time);
        Mono<Void> held =
                Mono.usingWhen(unread.watch(Mono.just(wire.driver).hide(), null), c -> Mono.never(), Connection::close);
        Disposable caller = Poolwatch.scope(PassThrough.<Void>mono(held, actual -> new PassThrough<>(actual) {
                    @Override
                    @SuppressWarnings("rawtypes")
                    public Object scanUnsafe(Attr key) {
                        looks.addAndGet(key == Attr.ACTUAL ? 1 : 0);
                        return super.scanUnsafe(key);
                    }
                }))
                .subscribe();
        assertThat(looks).hasValue(0);

        assertThat(unread.ledger().view().holders().get(0).custody())
                .isEqualTo(new Custody(true, true, Custody.Proof.UNLESS_CANCELLED));
        unread.ledger().counts();
        assertThat(looks).hasValue(1);
        caller.dispose();
    }

    @Test
    void aLeakLiftsTheLimitOnLinesAndARescueDoesNot() {
        assertThat(watcher.wantsCallSite()).isTrue();
        wire.borrow();
        watcher.ledger().events().rescued(wire.holder().lease(), Loss.LOST_CANCEL);
        wire.pass(50);
        assertThat(IntStream.range(0, 21_000).allMatch(i -> watcher.wantsCallSite()))
                .isFalse();
        Failing.scope(wire.create().then()).subscribe();
        wire.pass(100);
        assertThat(IntStream.range(0, 21_000).allMatch(i -> watcher.wantsCallSite()))
                .isTrue();
    }

    @Test
    void aChangeOfSettingsIsActedOnAtOnce() {
        Failing.scope(wire.create().then()).subscribe();
        wire.pass(1000);
        watcher.configure(settings -> settings.withReclaim(true));
        wire.pass(50);
        assertThat(wire.calls).containsExactly("validate[REMOTE]", "sent validate", "close", "sent close");
        assertThat(watcher.ledger().view().accounted()).isZero();
        assertThat(watcher.scratch(wire))
                .extracting(Watcher::isStopped, it -> it.settings().reclaim())
                .containsExactly(true, false);
    }

    @Test
    void aWatcherInsideAPoolStandsAsideAndOneInFrontSeesItClose() {
        WatchedConnectionFactory inside =
                Poolwatch.watch(wire, WatchOptions.defaults().withScheduler(wire.time));
        ConnectionPool pool = new ConnectionPool(ConnectionPoolConfiguration.builder(inside)
                .initialSize(0)
                .maxSize(1)
                .build());
        Watcher front = new Watcher(pool, watcher.settings(), wire.time);
        assertThat(inside.unwrap(Watcher.class).ledger().view().bypassed()).isTrue();
        assertThat(front.isPoolClosed()).isFalse();
        pool.dispose();
        assertThat(front.isPoolClosed()).isTrue();
    }

    @Test
    void aBorrowThatPassesTwoWatchersIsCountedByTheOuterOnly() {
        Watcher outer = new Wire(false).watcher;
        outer.watch(wire.create(), null).subscribe();
        assertThat(List.of(
                        outer.ledger().usage().asked(), watcher.ledger().usage().asked()))
                .containsExactly(1L, 0L);
        assertThat(watcher.ledger().view().bypassed()).isTrue();
    }

    @Test
    void aLossIsJudgedAfreshWhenTheHoldersAreAskedFor() {
        TestPublisher<Integer> step = TestPublisher.create();
        Mono.usingWhen(wire.create().flatMap(c -> step.mono().thenReturn(c)), c -> Mono.never(), Connection::close)
                .subscribe();
        wire.holder().lease().markLoss(Loss.NESTED_TRANSACTION);
        assertThat(watcher.holdersWithLosses())
                .singleElement()
                .extracting(LeaseView::loss)
                .isNull();
    }

    @Test
    void stoppingRunsItsAction() {
        AtomicInteger stops = new AtomicInteger();
        watcher.onStop(stops::incrementAndGet);
        assertThat(List.of(watcher.isStopped(), watcher.isPoolClosed())).containsOnly(false);
        watcher.stop();
        assertThat(stops).hasValue(1);
        assertThat(watcher.isStopped()).isTrue();
    }

    @Test
    void aDivertedBorrowIsServedElsewhereAndNotCounted() {
        Diversion diversion = (create, caller, borrower) -> Mono.just(wire.driver);
        watcher.divert((create, caller, borrower) -> null);
        watcher.divert(diversion);
        assertThat(wire.create().toFuture().getNow(null)).isSameAs(wire.driver);
        assertThat(watcher.ledger().usage().asked()).isZero();
        watcher.stopDiverting(diversion);
        assertThat(wire.borrow()).isInstanceOf(WatchedConnection.class);
    }

    @Test
    void aFactoryThatFailsOrGivesNothingEndsTheWait() {
        assertThat(watcher.watch(Mono.empty(), null).toFuture()).isCompleted();
        assertThat(watcher.watch(Mono.error(new IllegalStateException()), null).toFuture())
                .isCompletedExceptionally();
        assertThat(watcher.ledger().usage().gaveUp()).isEqualTo(2);
    }

    @Test
    void aSecondConnectionForOneBorrowPassesUnwatched() {
        List<Connection> got = new ArrayList<>();
        Flux.from(watcher.watch(Flux.just(wire.driver, wire.driver), null).hide())
                .subscribe(new CoreSubscriber<>() {
                    private Subscription subscription;

                    @Override
                    public void onSubscribe(Subscription given) {
                        subscription = given;
                        given.request(1);
                    }

                    @Override
                    public void onNext(Connection connection) {
                        got.add(connection);
                        subscription.request(1);
                    }

                    @Override
                    public void onError(Throwable error) {
                        throw new AssertionError(error);
                    }

                    @Override
                    public void onComplete() {}
                });
        assertThat(got).extracting(WatchedConnection.class::isInstance).containsExactly(true, false);
        assertThat(watcher.ledger().view().bypassed()).isTrue();
        assertThat(watcher.ledger().view().mishaps()).isEqualTo(2);
        assertThat(watcher.ledger().events().lastSuspected().map(LeaseEvents.Event::loss))
                .contains(Loss.SECOND_REQUEST);
        assertThat(wire.holder().inUserCode()).isNull();
    }

    @Test
    void aCallerOrABlockingTaskLendsItsLineToTheBorrow() {
        Origin line = Desk.line("Shop", 7);
        Flux.from(Callers.around(line, wire.create())).subscribe();
        BlockingTask.run(line, () -> {
            wire.create().block();
            wire.create().subscribe();
        });
        wire.create().block();
        assertThat(watcher.ledger().view().holders())
                .extracting(LeaseView::origin)
                .containsExactly(line, line, Origin.UNKNOWN, Origin.UNKNOWN);
    }

    @Test
    void aChainLeadsOnlyToWhatIsBelowIt() {
        Probe probe = Probe.of(it -> it.flux().hide());
        assertThat(Watcher.leadsTo(probe.subscriber, probe.end)).isTrue();
        assertThat(Watcher.leadsTo(probe.end, probe.subscriber)).isFalse();
    }

    @Test
    void aHiddenPoolIsListedOnceBehindItsOwnFront() {
        Wire first = new Wire(false);
        Wire second = new Wire(false);
        List.of(first, second, first).forEach(behind -> HiddenPools.add(wire, behind));
        HiddenPools.add(first, second);
        assertThat(HiddenPools.behind(wire)).containsExactly(second, first);
    }

    @Test
    void aCancelledBorrowerStillHearsWhatComesWhileItLives() {
        List<String> heard = new ArrayList<>();
        BaseSubscriber<Connection> borrower = new BaseSubscriber<>() {
            @Override
            protected void hookOnNext(Connection connection) {
                heard.add("next");
            }

            @Override
            protected void hookOnComplete() {
                heard.add("complete");
            }
        };
        CancelledBorrower cancelled = new CancelledBorrower(borrower);
        cancelled.onNext(wire.driver);
        cancelled.onComplete();
        assertThat(heard).containsExactly("next", "complete");
        assertThat(cancelled.scanUnsafe(Scannable.Attr.ACTUAL)).isSameAs(borrower);
        assertThat(cancelled.scanUnsafe(Scannable.Attr.PARENT)).isNull();
    }

    private static long taken(LineBudget budget, int calls) {
        return IntStream.range(0, calls).filter(i -> budget.allows()).count();
    }
}
