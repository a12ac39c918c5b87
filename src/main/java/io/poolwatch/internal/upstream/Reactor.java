package io.poolwatch.internal.upstream;

import io.poolwatch.internal.facts.Origins;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What we know of Reactor's private classes, which holds for reactor-core 3.4 to 3.8. A test runs each operator that is
 * named here. No subscriber is trusted to pass a cancel on unless it is listed.
 */
public final class Reactor {

    public static final String PACKAGE = "reactor.core.publisher.";

    /** By the name of the subscriber's class. */
    public static final Map<String, Role> SUBSCRIBERS = Map.of(
            "MonoUsingWhen$ResourceSubscriber", Role.RESOURCE,
            "FluxUsingWhen$ResourceSubscriber", Role.RESOURCE,
            "MonoUsingWhen$MonoUsingWhenSubscriber", Role.CLOSURE,
            "FluxUsingWhen$UsingWhenSubscriber", Role.CLOSURE,
            "FluxUsingWhen$UsingWhenConditionalSubscriber", Role.CLOSURE,
            "FluxUsingWhen$CommitInner", Role.SHIELD,
            "FluxUsingWhen$RollbackInner", Role.SHIELD,
            "FluxUsingWhen$CancelInner", Role.DETACHED,
            "MonoToCompletableFuture", Role.FUTURE);

    /** By the name of the operator's class. One that is missing here makes us slower to judge, not wrong. */
    public static final List<String> PASSIVE_OPERATORS = List.of(
            "MonoFlatMap",
            "MonoIgnoreThen",
            "MonoIgnoreElements",
            "MonoPeekTerminal",
            "FluxOnErrorResume",
            "FluxContextWrite",
            "FluxContextWriteRestoringThreadLocals",
            "MonoContextWriteRestoringThreadLocals",
            "FluxSwitchIfEmpty",
            "FluxDefaultIfEmpty",
            "FluxHide",
            "FluxOnAssembly");

    /**
     * These do nothing of their own accord until their source gives an item. A coroutine is over by then, so they cannot
     * cut one short.
     */
    public static final List<String> ITEM_DRIVEN_OPERATORS = List.of(
            "FluxMap",
            "FluxMapFuseable",
            "FluxFilter",
            "FluxFilterFuseable",
            "FluxHandle",
            "FluxHandleFuseable",
            "FluxPeek",
            "FluxPeekFuseable",
            "MonoSingle");

    /** These delay a cancel, or keep their source going for as long as one of their inner streams is read. */
    public static final List<String> DETACHING_OPERATORS = List.of(
            "FluxCancelOn",
            "FluxGroupBy",
            "FluxSwitchOnFirst",
            "FluxPublishMulticast",
            "MonoPublishMulticast",
            "FluxWindow",
            "FluxWindowBoundary",
            "FluxWindowPredicate",
            "FluxWindowTimeout",
            "FluxWindowWhen");

    /** The other operators that pass a cancel on at once, and the subscribers that end a chain, less Flux or Mono. */
    public static final Set<String> CANCELLING_OPERATORS = Set.of("""
            All Any BlockingFirstSubscriber BlockingIterable BlockingLastSubscriber BlockingMonoSubscriber
            BlockingOptionalMonoSubscriber Buffer BufferBoundary BufferPredicate BufferTimeout BufferWhen Collect
            CollectList CombineLatest ConcatArray ConcatIterable ConcatMap ConcatMapNoPrefetch
            ContextWriteRestoringThreadLocalsFuseable Count DelayElement DelaySequence DelaySubscription DelayUntil
            Dematerialize Detach Distinct DistinctFuseable DistinctUntilChanged DoOnEach Elapsed ElementAt Expand Filter
            FilterFuseable FilterWhen FirstWithSignal FirstWithValue FlatMap FlatMapMany FlattenIterable FromPublisher
            Handle HandleFuseable HasElement HasElements Index IndexFuseable LambdaMonoSubscriber LambdaSubscriber
            LimitRequest Map MapFuseable MapSignal Materialize MergeComparing MergeSequential Metrics MetricsFuseable Next
            OnBackpressureBuffer OnBackpressureBufferStrategy OnBackpressureBufferTimeout OnBackpressureDrop
            OnBackpressureLatest OnErrorReturn Operators Peek PeekFuseable PublishOn Reduce ReduceSeed Repeat
            RepeatPredicate RepeatWhen Retry RetryWhen Sample SampleFirst SampleTimeout Scan ScanSeed SequenceEqual
            SerializedSubscriber Single SingleOptional Skip SkipLast SkipUntil SkipUntilOther SkipWhile StreamCollector
            StrictSubscriber SubscribeOn SwitchMap SwitchMapNoPrefetch Take TakeLast TakeLastOne TakeUntil TakeUntilOther
            TakeWhile Tap TapFuseable TapRestoringThreadLocals Timed Timeout When WithLatestFrom Zip ZipIterable
            """.strip().split("\\s+"));

    public static final List<String> FINALLY_OPERATORS = List.of("FluxDoFinally", "FluxUsing", "MonoUsing");

    /** The passive operators that take a new subscription when they go on to another source, and forget the first. */
    public static final List<String> RESUBSCRIBING_OPERATORS =
            List.of("FluxOnErrorResume", "FluxSwitchIfEmpty", "MonoIgnoreThen");

    /** These pass an item on as it is, or mapped, and can drop none. */
    public static final List<String> MAPPING_OPERATORS =
            List.of("FluxMap", "FluxMapFuseable", "FluxPeek", "FluxPeekFuseable");

    /** These read their sources in step, so a source with rows to spare waits for one that has no connection yet. */
    public static final List<String> IN_STEP_OPERATORS =
            List.of("FluxZip", "FluxMergeSequential", "FluxMergeComparing");

    private static final String TIMEOUT_FALLBACK = PACKAGE + "FluxTimeout$TimeoutOtherSubscriber";

    /** Subscribers that pass a cancel on, but do not tell {@code Scannable} who is next, and the field that does. */
    public static final Map<String, String> NEXT_FIELDS = Map.of(
            PACKAGE + "FluxConcatMap$ConcatMapInner",
            "parent",
            PACKAGE + "FluxFilterWhen$FilterWhenInner",
            "parent",
            TIMEOUT_FALLBACK,
            "actual");

    /** These cancel a source that is still at work when another source, or the time, is done. */
    public static final Map<String, Origins.Canceller> CANCELLERS = Map.of(
            "MonoZip",
            Origins.Canceller.ZIP,
            "FluxZip",
            Origins.Canceller.ZIP,
            "FluxTimeout",
            Origins.Canceller.TIMEOUT,
            "FluxFirstWithSignal",
            Origins.Canceller.RACE,
            "FluxFirstWithValue",
            Origins.Canceller.RACE);

    public static final String TIMEOUT_OPERATOR = "FluxTimeout";
    public static final String FLAT_MAP_INNER = PACKAGE + "MonoFlatMap$FlatMapInner";
    public static final String CANCEL_CLEANUP = PACKAGE + "FluxUsingWhen$CancelInner";
    public static final String CANCELLED_SUBSCRIPTION = PACKAGE + "Operators$CancelledSubscription";
    public static final String MONO_SINK = PACKAGE + "MonoSink";

    /** The fields of a {@code usingWhen}: its cleanup after a cancel, the subscriber to its work, and its demand. */
    public static final String CANCEL_CLEANUP_FIELD = "asyncCancel";

    public static final String CLOSURE_FIELD = "s";
    public static final String DEMAND_FIELD = "requested";

    /** The demand of a {@code usingWhen} that has been cancelled. */
    public static final Long CANCELLED_DEMAND = -2L;

    /** The field in which the subscriber to a {@code usingWhen}'s work notes which cleanup it has begun. */
    public static final String CLEANUP_FIELD = "callbackApplied";

    public static final int CLEANUP_AFTER_SUCCESS = 1;

    static final List<PrivateField> FIELDS = Stream.of(
                    NEXT_FIELDS.entrySet().stream()
                            .map(next -> new PrivateField(next.getKey(), next.getValue(), "who owns a connection")),
                    Stream.of("MonoUsingWhen$ResourceSubscriber", "FluxUsingWhen$ResourceSubscriber")
                            .flatMap(type -> Stream.of(CANCEL_CLEANUP_FIELD, CLOSURE_FIELD, DEMAND_FIELD)
                                    .map(field -> new PrivateField(PACKAGE + type, field, "dropped transactions"))),
                    Stream.of(new PrivateField(
                            PACKAGE + "FluxUsingWhen$UsingWhenSubscriber",
                            CLEANUP_FIELD,
                            "cancelled inner transactions")))
            .flatMap(fields -> fields)
            .toList();

    private Reactor() {}

    /**
     * The simple name of the operator to which a subscriber's class belongs, or blank if it is not Reactor's. It is blank
     * for a timeout's fallback too, which that timeout never cancels.
     */
    public static String operatorOf(String className) {
        int nested = className.indexOf('$');
        return className.startsWith(PACKAGE) && !className.equals(TIMEOUT_FALLBACK)
                ? className.substring(PACKAGE.length(), nested < 0 ? className.length() : nested)
                : "";
    }

    public static Role roleOf(String className) {
        String operator = operatorOf(className);
        if (NEXT_FIELDS.containsKey(className)) {
            return Role.OPERATOR;
        }
        if (PASSIVE_OPERATORS.contains(operator)) {
            return Role.PASSIVE;
        }
        if (FINALLY_OPERATORS.contains(operator)) {
            return Role.FINALLY;
        }
        if (DETACHING_OPERATORS.contains(operator)) {
            return Role.DETACHED;
        }
        boolean known = CANCELLING_OPERATORS.contains(operator.replaceFirst("^(Flux|Mono)", ""));
        return SUBSCRIBERS.getOrDefault(className.substring(PACKAGE.length()), known ? Role.OPERATOR : Role.UNKNOWN);
    }

    /** Whether the class subscribes to an inner publisher, such as {@code flatMap} makes for each item. */
    public static boolean isInner(String className) {
        return className.startsWith(PACKAGE) && className.contains("Inner");
    }

    public static boolean isBlocking(String operator) {
        return operator.startsWith("Blocking");
    }
}
