package io.poolwatch.load;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One side of a comparison. The sides take turns in short slices, so that a slow spell of the machine weighs on all
 * alike. Two JVMs that run the same code can differ by several percent for good, by the luck of their JIT compilers, so
 * a side may have several, which take its slices in turn.
 */
final class Contender {

    /** How much was done in one slice. */
    record Slice(long operations, double seconds) {}

    /** Puts the JVM under load for about this long. */
    interface Work {
        Slice run(int millis) throws IOException;
    }

    /** One of a side's JVMs, which lives through all rounds. */
    record Fork(ProcessCost cost, Work work) {

        Fork(ProcessHandle process, Work work) throws IOException {
            this(new ProcessCost(process), work);
        }
    }

    /** The share of a spell's time in which a JVM that is warm may still compile. */
    private static final double SETTLED = 0.03;

    private static final int MAX_WARM_UPS = 9;

    /** While the control is off, rounds are added, up to this many times as many. */
    private static final int MAX_EXTENSION = 3;

    static final String CONTROL = "control";

    final String name;
    final Samples perSecond = new Samples();

    /** These three are for one operation. */
    final Samples micros = new Samples();

    final Samples cpuMicros = new Samples();
    final Samples bytes = new Samples();

    private final List<Fork> forks;

    Contender(String name, List<Fork> forks) {
        this.name = name;
        this.forks = forks;
    }

    /** Warms each side up, measures them in turn, and prints a table in which the first is the baseline. */
    static void compare(String title, List<Contender> sides, int warmUpMillis, int rounds, int sliceMillis)
            throws IOException {
        List<Fork> forks = sides.stream().flatMap(side -> side.forks.stream()).toList();
        for (Fork fork : forks) {
            warmUp(fork, warmUpMillis, Math.min(rounds, MAX_WARM_UPS));
        }

        List<Contender> order = new ArrayList<>(sides);
        Random random = new Random(1);
        int mostRounds = rounds == 1 ? 1 : MAX_EXTENSION * rounds;
        for (int round = 0; round < rounds || (round < mostRounds && !canTell(sides)); round++) {
            Collections.shuffle(order, random);
            for (Contender side : order) {
                side.measure(side.forks.get(round % side.forks.size()), sliceMillis);
            }
        }
        for (Fork fork : forks) {
            fork.cost().close();
        }
        Table table = new Table(title, "a second", "against the first", "processor, µs each", "bytes each");
        sides.forEach(side -> table.row(
                side.name,
                Samples.fixed(side.perSecond.median(), 0),
                side.against(sides.get(0)).showQuartiles(3),
                Samples.fixed(side.cpuMicros.median(), 1),
                Samples.fixed(side.bytes.median(), 0)));
        table.print();
    }

    /** Whether the control, a second JVM that is set up as the first side is, comes within 2% of that side. */
    static boolean canTell(List<Contender> sides) {
        return sides.stream()
                .filter(side -> side.name.equals(CONTROL))
                .allMatch(control -> Math.abs(control.against(sides.get(0)).median() - 1) <= 0.02);
    }

    /** Its throughput, as a part of the other's. */
    Samples against(Contender baseline) {
        return perSecond.over(baseline.perSecond);
    }

    /** Works in spells until the JIT compiler has all but finished. Until then it takes a good part of a small machine. */
    private static void warmUp(Fork fork, int millis, int mostSpells) throws IOException {
        ProcessCost cost = fork.cost();
        for (int spell = 0; spell < mostSpells; spell++) {
            long before = cost.compileMillis();
            fork.work().run(millis);
            if (cost.compileMillis() - before < millis * SETTLED) {
                return;
            }
        }
    }

    private void measure(Fork fork, int millis) throws IOException {
        ProcessCost.Reading before = fork.cost().read();
        Slice slice = fork.work().run(millis);
        ProcessCost.Reading after = fork.cost().read();
        perSecond.add(slice.operations() / slice.seconds());
        micros.add(1e6 * slice.seconds() / slice.operations());
        cpuMicros.add((after.cpuNanos() - before.cpuNanos()) / 1e3 / slice.operations());
        bytes.add((after.bytes() - before.bytes()) / (double) slice.operations());
    }
}
