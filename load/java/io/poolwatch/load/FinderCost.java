package io.poolwatch.load;

import io.poolwatch.testing.Postgres;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What the finder costs a borrow and a row, with default options and each borrow in a scope. */
final class FinderCost {

    private static final String WATCHED = "front=poolwatch";

    private static final int FORKS = 3;

    private final Verdict verdict;
    private final List<Process> running = new ArrayList<>();

    private FinderCost(Verdict verdict) {
        this.verdict = verdict;
    }

    static void run(Verdict verdict) throws IOException {
        FinderCost cost = new FinderCost(verdict);
        String postgres = "url=" + Postgres.shared().url();
        cost.againstTheProxy();
        cost.against(0.97, "SELECT 1 on PostgreSQL", 4000, postgres, "atATime=16");
        cost.against(0.98, "100,000 rows from PostgreSQL", 3000, postgres, "sql=SELECT generate_series(1, 100000)");
        cost.atScale();
    }

    private void againstTheProxy() throws IOException {
        Contender bare = side("bare pool");
        Contender ours = side("Poolwatch", WATCHED);
        Contender proxy = side("r2dbc-proxy", "front=proxy");
        compare("SELECT 1 on H2", 3000, bare, side(Contender.CONTROL), ours, proxy);
        Samples ratio = ours.micros.minus(bare.micros).over(proxy.micros.minus(bare.micros));
        verdict.target(
                ratio.median() <= 0.2, "added time, against r2dbc-proxy's, at most 0.2: " + ratio.showQuartiles(2));
    }

    private void against(double target, String title, int warmUpMillis, String... settings) throws IOException {
        Contender bare = side("bare pool", settings);
        Contender ours = side(
                "Poolwatch",
                Stream.concat(Stream.of(settings), Stream.of(WATCHED)).toArray(String[]::new));
        compare(title, warmUpMillis, bare, side(Contender.CONTROL, settings), ours);
        Samples ratio = ours.against(bare);
        verdict.target(
                ratio.median() >= target,
                title + ", against the bare pool, at least " + target + ": " + ratio.showQuartiles(3));
    }

    /** Threads slow the bare pool too, so with them it is the finder's part of the time that must stay level. */
    private void atScale() throws IOException {
        Contender few = side("10 leases out, 1 origin", WATCHED, "leasesOut=10", "origins=1");
        Contender many = side("10,000 leases out, 1,000 origins", WATCHED, "leasesOut=10000", "origins=1000");
        compare("H2, watched", 3000, few, many);
        Samples growth = many.micros.over(few.micros);
        verdict.target(growth.median() <= 1.1, "the same cost within 10%: " + growth.show(2));

        Contender bare = side("bare pool", "threads=32");
        Contender ours = side("Poolwatch", "threads=32", WATCHED);
        compare("H2, 32 threads", 3000, bare, ours);
        System.out.println("      processor time added, µs: "
                + ours.cpuMicros.minus(bare.cpuMicros).show(2));
    }

    private void compare(String title, int warmUpMillis, Contender... sides) throws IOException {
        try {
            Contender.compare(
                    title, List.of(sides), verdict.size(warmUpMillis, 50), verdict.size(21, 1), verdict.size(300, 50));
            if (Stream.of(sides).anyMatch(side -> side.name.equals(Contender.CONTROL))) {
                verdict.target(Contender.canTell(List.of(sides)), "the control is within 2%");
            }
        } finally {
            running.forEach(Process::destroy);
            running.clear();
        }
    }

    private Contender side(String name, String... settings) throws IOException {
        List<Contender.Fork> forks = new ArrayList<>();
        while (forks.size() < verdict.size(FORKS, 1)) {
            forks.add(fork(settings));
        }
        return new Contender(name, forks);
    }

    /** Not with the flags of this process: it uses the default collector, as a service would. */
    private Contender.Fork fork(String... settings) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms512m",
                "-Xmx512m",
                "-Dorg.slf4j.simpleLogger.log.io.poolwatch=warn",
                "-XX:+AlwaysPreTouch",
                "-cp",
                System.getProperty("java.class.path")));
        Stream.of(settings).forEach(setting -> command.add("-D" + setting));
        command.add(BorrowLoop.class.getName());
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        running.add(process);
        BufferedReader answers = process.inputReader(StandardCharsets.UTF_8);
        Contender.Work work = millis -> {
            process.getOutputStream().write((millis + "\n").getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
            String[] done = Objects.requireNonNull(answers.readLine(), "the benchmark ended")
                    .split(" ");
            return new Contender.Slice(Long.parseLong(done[0]), Long.parseLong(done[1]) / 1e9);
        };
        // A JVM that is still starting cannot be attached to.
        work.run(1);
        return new Contender.Fork(process.toHandle(), work);
    }
}
