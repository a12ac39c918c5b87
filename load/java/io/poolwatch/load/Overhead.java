package io.poolwatch.load;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The lab's routes against the bare libraries, and against a thread per request. */
final class Overhead {

    /** Twice the pool, so that there is always a queue and the processor is the limit. */
    private static final int CONNECTIONS = 2 * Baseline.POOL;

    private record Side(String name, Server server, Samples perSecond, Samples p99Ms) {
        Side(String name, Server server) {
            this(name, server, new Samples(), new Samples());
        }
    }

    private Overhead() {}

    static void run(Verdict verdict) throws IOException {
        try (Server lab = Server.lab();
                Server bare = Server.baseline("reactive");
                Server blocking = Server.baseline("blocking")) {
            lab.json("/reset-lab?pool=" + Baseline.POOL);
            for (String path : List.of("/health", "/work/managed?query_ms=1&fail_rate=0")) {
                compare(
                        path,
                        List.of(
                                new Side("the lab", lab),
                                new Side("bare Reactor", bare),
                                new Side("JDK and HikariCP", blocking)),
                        verdict);
            }
        }
    }

    private static void compare(String path, List<Side> sides, Verdict verdict) throws IOException {
        for (Side side : sides) {
            new Wrk(side.server().url(path), CONNECTIONS, verdict.size(20, 1)).result();
        }
        long failures = 0;
        List<Side> order = new ArrayList<>(sides);
        for (int round = 0; round < verdict.size(21, 1); round++) {
            for (Side side : order) {
                Wrk.Result result = new Wrk(side.server().url(path), CONNECTIONS, 1).result();
                side.perSecond().add(result.perSecond());
                side.p99Ms().add(result.p99Ms());
                failures += result.failures();
            }
            Collections.reverse(order);
        }
        Samples bare = sides.get(1).perSecond();
        Table table = new Table(path.replaceFirst("\\?.*", ""), "requests a second", "against bare", "p99, ms");
        sides.forEach(side -> table.row(
                side.name(),
                side.perSecond().show(0),
                side.perSecond().over(bare).show(2),
                side.p99Ms().show(1)));
        table.print();
        Samples ratio = sides.get(0).perSecond().over(bare);
        double target = path.equals("/health") ? 0.9 : 0.95;
        verdict.target(failures == 0, "requests that failed or timed out, none: " + failures);
        verdict.target(ratio.median() >= target, "the lab against bare, at least " + target + ": " + ratio.show(2));
    }
}
