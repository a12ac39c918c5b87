package io.poolwatch.internal.chain;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.internal.upstream.Reactor;
import io.poolwatch.internal.upstream.Role;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

/**
 * The engine knows Reactor's subscribers by name. Each test here takes its names from the engine, builds a pipeline
 * that must contain the class, and checks that it behaves as its role says. A name with no pipeline fails.
 */
class ReactorOperatorsTest {

    private static final Duration LONG = Duration.ofDays(1);

    /** The profile for the oldest Reactor names its version, and would prove nothing on another. */
    @BeforeAll
    static void runsOnTheReactorThatWasAskedFor() {
        assertThat(Flux.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .getPath())
                .endsWith(System.getProperty("reactor.expected", "") + ".jar");
    }

    @AfterEach
    void reset() {
        Hooks.disableAutomaticContextPropagation();
    }

    static List<String> passive() {
        return Reactor.PASSIVE_OPERATORS;
    }

    static List<String> detaching() {
        return Reactor.DETACHING_OPERATORS;
    }

    static Set<String> subscribers() {
        return new TreeSet<>(Reactor.SUBSCRIBERS.keySet());
    }

    static Set<String> withANextField() {
        return new TreeSet<>(Reactor.NEXT_FIELDS.keySet());
    }

    @ParameterizedTest
    @MethodSource("passive")
    void aPassiveOperatorPassesACancelOnAndSendsNoneOfItsOwn(String name) {
        Probe cancelled = Probe.of(source -> passive(name, source));
        assertThat(cancelled.roleOf(name)).isEqualTo(Role.PASSIVE);
        assertPassesACancelOn(cancelled);

        Probe served = Probe.of(source -> passive(name, source));
        assertThat(served.end.isDisposed()).isFalse();
        served.subscriber.onNext(1);
        assertThat(served.cancelled).isFalse();
    }

    @ParameterizedTest
    @MethodSource("detaching")
    void aDetachingOperatorsSourceCanServeSomeoneBesidesItsSubscriber(String name) {
        List<Object> servedAside = new ArrayList<>();
        Probe probe = Probe.of(
                source -> detaching(name, source, inner -> Flux.from(inner).subscribe(servedAside::add)));
        assertThat(probe.roleOf(name)).isEqualTo(Role.DETACHED);

        probe.subscriber.onNext(1);
        probe.end.cancel();

        assertThat(servedAside).containsExactly(1);
        // The two multicasts do pass a cancel on, but the work of their other subscribers goes on.
        assertThat(probe.cancelled).isEqualTo(name.endsWith("PublishMulticast"));
    }

    @ParameterizedTest
    @MethodSource("subscribers")
    void aNamedSubscriberDoesWhatItsRoleSays(String name) {
        Role role = Reactor.SUBSCRIBERS.get(name);
        if (role == Role.FUTURE) {
            Probe probe = new Probe();
            assertThat(probe.mono().toFuture()).isSameAs(probe.link(Reactor.PACKAGE + name));
            assertThat(probe.roleOf(name)).isEqualTo(role);
            return;
        }
        AtomicInteger cleanups = new AtomicInteger();
        Probe probe = Probe.of(source -> usingWhen(name, source, Mono.fromRunnable(cleanups::incrementAndGet)));
        switch (role) {
            case RESOURCE -> {
                assertThat(probe.chain()).endsWith(probe.end);
                probe.subscriber.onNext(1);
                probe.end.cancel();
                assertThat(cleanups).hasValue(1);
            }
            case CLOSURE -> {
                assertPassesACancelOn(probe);
                assertThat(cleanups).hasValue(1);
            }
            case SHIELD -> {
                assertThat(probe.chain()).endsWith(probe.end);
                assertThat(probe.end.isDisposed())
                        .as("ended before its cleanup")
                        .isFalse();
                probe.end.cancel();
                assertThat(probe.cancelled).isFalse();
            }
            case DETACHED -> {
                probe.end.cancel();
                assertThat(probe.cancelled).isFalse();
            }
            default -> throw new AssertionError("No check for the role " + role);
        }
        assertThat(probe.roleOf(name)).isEqualTo(role);
    }

    @ParameterizedTest
    @MethodSource("withANextField")
    void aNamedFieldLeadsDownstream(String name) {
        Probe probe = Probe.of(source -> switch (name.substring(name.indexOf('$') + 1)) {
            case "FilterWhenInner" ->
                Flux.just(1, 2).filterWhen(item -> source.flux().map(any -> true));
            case "TimeoutOtherSubscriber" -> Mono.<Integer>never().timeout(Mono.empty(), source.mono());
            default -> Flux.just(1, 2).concatMap(item -> source.flux());
        });

        assertThat(Link.of(probe.link(name)).next()).isNotNull();
        assertPassesACancelOn(probe);
    }

    @ParameterizedTest
    @ValueSource(strings = {"FluxDoFinally", "FluxUsing", "MonoUsing"})
    void aFinallyPassesACancelOnAndRunsTheUsersCode(String name) {
        AtomicBoolean ran = new AtomicBoolean();
        Probe probe = Probe.of(source -> switch (name) {
            case "FluxUsing" -> Flux.using(() -> ran, any -> source.flux(), flag -> flag.set(true));
            case "MonoUsing" -> Mono.using(() -> ran, any -> source.mono(), flag -> flag.set(true));
            default -> source.flux().doFinally(signal -> ran.set(true));
        });

        assertThat(probe.roleOf(name)).isEqualTo(Role.FINALLY);
        assertPassesACancelOn(probe);
        assertThat(ran).isTrue();
    }

    /** Any other subscriber of Reactor's is taken to pass a cancel on, if it says who is next. */
    @ParameterizedTest
    @MethodSource("everyday")
    void whereTheChainIsWholeACancelArrives(UnaryOperator<Flux<Integer>> operator) {
        Probe probe = Probe.of(source -> operator.apply(source.flux()));
        boolean whole = probe.chain().contains(probe.end);

        probe.end.cancel();

        assertThat(probe.cancelled).isEqualTo(whole);
    }

    static Stream<Named<UnaryOperator<Flux<Integer>>>> everyday() {
        return Stream.of(
                Named.of("map", source -> source.map(item -> item)),
                Named.of("filter", source -> source.filter(item -> true)),
                Named.of("take", source -> source.take(1)),
                Named.of("timeout", source -> source.timeout(LONG)),
                Named.of("retry", source -> source.retry(1)),
                Named.of("publishOn", source -> source.publishOn(Schedulers.immediate())),
                Named.of("subscribeOn", source -> source.subscribeOn(Schedulers.immediate())),
                Named.of("flatMap", source -> Flux.just(1).hide().flatMap(item -> source)),
                Named.of("zip", source -> source.zipWith(Flux.never(), (left, right) -> left)),
                Named.of("collectList", source -> source.collectList().flatMapIterable(all -> all)),
                Named.of("cache", Flux::cache),
                Named.of("cache of a Mono", source -> source.single().cache().flux()),
                Named.of("autoConnect", source -> source.publish().autoConnect()));
    }

    static List<String> itemDriven() {
        return Reactor.ITEM_DRIVEN_OPERATORS;
    }

    @ParameterizedTest
    @MethodSource("itemDriven")
    void anItemDrivenOperatorWaitsForItsSource(String name) {
        Probe probe = Probe.of(source -> switch (name) {
            case "FluxMap" -> source.flux().map(item -> item);
            case "FluxMapFuseable" -> source.mono().flatMap(Mono::just).map(item -> item);
            case "FluxFilter" -> source.flux().filter(item -> true);
            case "FluxFilterFuseable" -> source.mono().flatMap(Mono::just).filter(item -> true);
            case "FluxHandle" -> source.flux().handle((item, sink) -> sink.next(item));
            case "FluxHandleFuseable" -> source.mono().flatMap(Mono::just).handle((item, sink) -> sink.next(item));
            case "FluxPeek" -> source.flux().doOnNext(item -> {});
            case "FluxPeekFuseable" -> source.mono().flatMap(Mono::just).doOnNext(item -> {});
            case "MonoSingle" -> source.flux().singleOrEmpty();
            default -> throw noPipeline(name);
        });

        assertThat(probe.chain()).map(link -> Link.of(link).operator()).contains(name);
        assertThat(probe.cancelled).isFalse();
        assertPassesACancelOn(probe);
    }

    private static void assertPassesACancelOn(Probe probe) {
        assertThat(probe.chain()).endsWith(probe.end);
        probe.end.cancel();
        assertThat(probe.cancelled).isTrue();
    }

    private static Publisher<?> passive(String name, Probe source) {
        if (name.endsWith("RestoringThreadLocals")) {
            Hooks.enableAutomaticContextPropagation();
        }
        return switch (name) {
            case "MonoFlatMap" -> source.mono().flatMap(Mono::just);
            case "MonoIgnoreThen" -> source.mono().then(Mono.just(1));
            case "MonoIgnoreElements" -> source.flux().then();
            case "MonoPeekTerminal" -> source.mono().doOnSuccess(item -> {});
            case "FluxOnErrorResume" -> source.flux().onErrorResume(error -> Mono.empty());
            case "FluxContextWrite", "FluxContextWriteRestoringThreadLocals" ->
                source.flux().contextWrite(Context.of(1, 1));
            case "MonoContextWriteRestoringThreadLocals" -> source.mono().contextWrite(Context.of(1, 1));
            case "FluxSwitchIfEmpty" -> source.flux().switchIfEmpty(Mono.just(1));
            case "FluxDefaultIfEmpty" -> source.flux().defaultIfEmpty(1);
            case "FluxHide" -> source.flux().hide();
            case "FluxOnAssembly" -> source.flux().checkpoint();
            default -> throw noPipeline(name);
        };
    }

    private static Publisher<?> detaching(String name, Probe probe, Consumer<Publisher<Integer>> aside) {
        Flux<Integer> source = probe.flux();
        return switch (name) {
            case "FluxCancelOn" ->
                source.cancelOn(Schedulers.fromExecutor(neverRun -> {}))
                        .doOnNext(item -> aside.accept(Mono.just(item)));
            case "FluxGroupBy" -> source.groupBy(item -> 0).doOnNext(aside);
            case "FluxSwitchOnFirst" ->
                source.switchOnFirst((first, all) -> Mono.fromRunnable(() -> aside.accept(all)), false);
            case "FluxPublishMulticast" -> source.publish(all -> Mono.never().doFirst(() -> aside.accept(all)));
            case "MonoPublishMulticast" ->
                probe.mono().publish(all -> Mono.never().doFirst(() -> aside.accept(all)));
            case "FluxWindow" -> source.window(2).doOnNext(aside);
            case "FluxWindowBoundary" -> source.window(Mono.never()).doOnNext(aside);
            case "FluxWindowPredicate" -> source.windowUntil(item -> false).doOnNext(aside);
            case "FluxWindowTimeout" ->
                source.windowTimeout(2, LONG, VirtualTimeScheduler.create()).doOnNext(aside);
            case "FluxWindowWhen" ->
                source.windowWhen(Flux.just(1).concatWith(Mono.never()), open -> Mono.never())
                        .doOnNext(aside);
            default -> throw noPipeline(name);
        };
    }

    private static Publisher<?> usingWhen(String name, Probe source, Mono<Void> cleanup) {
        Mono<Integer> resource = Mono.just(1);
        return switch (name) {
            case "MonoUsingWhen$ResourceSubscriber" -> Mono.usingWhen(source.mono(), it -> Mono.never(), it -> cleanup);
            case "FluxUsingWhen$ResourceSubscriber" -> Flux.usingWhen(source.mono(), it -> Mono.never(), it -> cleanup);
            case "MonoUsingWhen$MonoUsingWhenSubscriber" ->
                Mono.usingWhen(resource, it -> source.mono(), it -> cleanup);
            case "FluxUsingWhen$UsingWhenSubscriber" -> Flux.usingWhen(resource, it -> source.flux(), it -> cleanup);
            case "FluxUsingWhen$UsingWhenConditionalSubscriber" ->
                Flux.usingWhen(resource, it -> source.flux(), it -> cleanup).filter(item -> true);
            case "FluxUsingWhen$CommitInner" -> Flux.usingWhen(resource, it -> Mono.empty(), it -> source.mono());
            case "FluxUsingWhen$RollbackInner" ->
                Flux.usingWhen(resource, it -> Mono.error(new IOException()), it -> source.mono());
            case "FluxUsingWhen$CancelInner" -> Flux.usingWhen(resource, it -> Mono.never(), it -> source.mono());
            default -> throw noPipeline(name);
        };
    }

    private static AssertionError noPipeline(String name) {
        return new AssertionError("The engine matches " + name + ". Add a pipeline here that contains it");
    }
}
