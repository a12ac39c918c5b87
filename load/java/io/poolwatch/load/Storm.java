package io.poolwatch.load;

import io.poolwatch.differential.TracingHook;
import io.poolwatch.load.StormRound.Tally;
import io.poolwatch.load.StormShapes.Shape;
import io.poolwatch.load.StormShapes.Trait;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import reactor.core.Disposable;
import reactor.core.publisher.Hooks;

/**
 * Requests that are cancelled at a random instant: ten million watched ones on a driver with no I/O, and then the same
 * shapes on PostgreSQL. Each mode is judged by itself, against the unwatched run.
 */
final class Storm {

    private Storm() {}

    static void silenceFailedCleanups() {
        // Reactor would log each error that comes after its request was cancelled, and Spring each cleanup that fails.
        Hooks.onErrorDropped(error -> {});
        System.setProperty("org.slf4j.simpleLogger.log.org.springframework", "off");
        // The PostgreSQL driver drops some rows of a cancelled result unreleased, with or without the finder.
        System.setProperty("io.netty.leakDetection.level", "disabled");
    }

    /** SHAPES is a regular expression for the names of the shapes to try. */
    static void run(Verdict verdict) {
        silenceFailedCleanups();
        Pattern wanted = Pattern.compile(System.getenv().getOrDefault("SHAPES", ""));
        List<Shape> shapes = StormShapes.ALL.stream()
                .filter(shape -> wanted.matcher(shape.name()).find())
                .toList();
        inMemory(verdict, shapes);
        StormOnPostgres.run(verdict, shapes);
    }

    /** Most losses are races, whose odds shift with any change in timing. So it takes half as many more, beyond chance. */
    static boolean isWorse(long watched, long bare) {
        return watched > 1.5 * bare + 3 * Math.sqrt(watched + bare + 1);
    }

    static String listing(List<String> failures) {
        return failures.isEmpty() ? "" : ": " + failures;
    }

    private static void inMemory(Verdict verdict, List<Shape> shapes) {
        int shares = StormShapes.ALL.stream().mapToInt(Shape::share).sum();
        long perShare = verdict.size(3_333_334, 14_000) / shares + 1;
        Table table = new Table(
                "shape",
                "cancelled in each mode",
                "lost, dirty in loans: unwatched",
                "observing",
                "default",
                "reclaiming",
                "leaks reported",
                "false",
                "unaccounted",
                "invented");
        Tally all = Tally.ZERO;
        List<String> worse = new ArrayList<>();
        List<String> uncured = new ArrayList<>();
        ExecutorService secondThread = Executors.newSingleThreadExecutor();
        try {
            for (Shape shape : shapes) {
                Map<Mode, Tally> by = blow(shape, perShare * shape.share(), secondThread);
                Tally bare = by.get(Mode.UNWATCHED);
                Tally watched = Tally.ZERO;
                for (Mode mode : Mode.watched()) {
                    Tally tally = by.get(mode);
                    watched = watched.plus(tally);
                    if (mode.protects() && tally.dirty() + (shape.has(Trait.UNSOUND) ? 0 : tally.lost()) > 0) {
                        uncured.add(shape.name() + ", " + mode);
                    }
                    if (isWorse(tally.lost(), bare.lost()) || isWorse(tally.dirty(), bare.dirty())) {
                        worse.add(shape.name() + ", " + mode);
                    }
                }
                table.row(
                        shape.name(),
                        bare.cancelled(),
                        bare.harm(),
                        by.get(Mode.OBSERVING).harm(),
                        by.get(Mode.DEFAULT).harm(),
                        by.get(Mode.RECLAIMING).harm(),
                        watched.leaks(),
                        watched.falseLeaks(),
                        watched.unaccounted(),
                        watched.invented());
                all = all.plus(watched);
            }
        } finally {
            secondThread.shutdown();
        }
        table.print();
        System.out.printf("%,d watched requests were cancelled, in %d shapes%n", all.cancelled(), shapes.size());
        judge(verdict, all, uncured, worse);
    }

    private static void judge(Verdict verdict, Tally all, List<String> uncured, List<String> worse) {
        verdict.require(
                uncured.isEmpty(),
                "with protection, no sound shape loses a connection, and none works in another's transaction"
                        + listing(uncured));
        verdict.require(all.leaks() > all.falseLeaks(), "true leaks are reported");
        verdict.require(all.falseLeaks() == 0, "no connection that its borrower closes is reported as a leak");
        verdict.require(all.unaccounted() == 0, "each connection that the pool has out is in the ledger or reported");
        verdict.require(all.invented() == 0, "no connection is in the ledger or reported that the pool has back");
        verdict.target(worse.isEmpty(), "no mode does markedly more harm than the unwatched run" + listing(worse));
    }

    /** The modes take turns, so that they meet the same machine. */
    private static Map<Mode, Tally> blow(Shape shape, long cancels, Executor secondThread) {
        Map<Mode, Tally> sums = new EnumMap<>(Mode.class);
        Disposable hook = (shape.has(Trait.TRACED) ? TracingHook.OPEN_TELEMETRY : TracingHook.NONE).install();
        for (int round = 1; round == 1 || sums.values().stream().anyMatch(sum -> sum.cancelled() < cancels); round++) {
            for (Mode mode : Mode.values()) {
                long left = cancels - sums.getOrDefault(mode, Tally.ZERO).cancelled();
                if (left > 0) {
                    sums.merge(mode, round(round, shape, mode).run(left, secondThread), Tally::plus);
                }
            }
        }
        hook.dispose();
        return sums;
    }

    /** Every fourth pool is so small that callers queue. A stall would hold that one up altogether. */
    private static StormRound round(int number, Shape shape, Mode mode) {
        return switch (number % 4) {
            case 0 -> new StormRound(shape, mode, 2, StormDriver.Stalls.NEVER);
            case 2 -> new StormRound(shape, mode, 64, StormDriver.Stalls.OFTEN);
            default -> new StormRound(shape, mode, 64, StormDriver.Stalls.SELDOM);
        };
    }
}
