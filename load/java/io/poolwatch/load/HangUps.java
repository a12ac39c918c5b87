package io.poolwatch.load;

import io.poolwatch.load.HangUpTrial.Endpoint;
import io.poolwatch.testing.Postgres;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** 200,000 clients hang up on a sound Spring Boot service with default options, and some unprotected, to compare. */
final class HangUps {

    private static final List<Endpoint> ENDPOINTS = List.of(
            new Endpoint("`Flux` from `DatabaseClient`", "/flux", false),
            new Endpoint("`Flux` from jOOQ", "/jooq", false),
            new Endpoint("`@Transactional` `Mono`", "/transaction", false),
            new Endpoint("`@Transactional` `Flux`", "/transaction-flux", false),
            new Endpoint("`REQUIRES_NEW` inside another", "/nested", true),
            new Endpoint("Kotlin `Flow`", "/kotlin-flow", false),
            new Endpoint("Kotlin `@Transactional`", "/kotlin-transaction", false));

    /** It allocates too much to run with no garbage collection, which does nothing for a stuck driver anyway. */
    static final Endpoint STREAM = new Endpoint("`@Transactional` stream of 2,000 rows", "/stream", false);

    /** So many hang-ups fit in two thirds of the service's heap. */
    private static final int MAX_PER_TRIAL = 5_000;

    private final Verdict verdict;
    private final HangUpWitness witness;
    private final List<HangUpTrial> cured = new ArrayList<>();
    private final List<HangUpTrial> observed = new ArrayList<>();
    private final Table table = new Table(
            "Boot",
            "endpoint",
            "finder",
            "hang-ups",
            "lost of 10",
            "in a transaction",
            "whole after",
            "acknowledged",
            "of those, missing",
            "split",
            "reported or rescued");

    private HangUps(Verdict verdict, HangUpWitness witness) {
        this.verdict = verdict;
        this.witness = witness;
    }

    /** The two versions of Boot bring r2dbc-postgresql 1.0.9 and 1.1.3. BOOT_VERSIONS names other versions, with spaces between, and HANG_UPS another count. */
    static void run(Verdict verdict) throws Exception {
        List<String> boots = List.of(
                System.getenv().getOrDefault("BOOT_VERSIONS", "3.5.16 4.2.0").split(" +"));
        int total = Integer.parseInt(System.getenv().getOrDefault("HANG_UPS", "" + verdict.size(200_000, 4_000)));
        int each = total / (boots.size() * (ENDPOINTS.size() + 1)) + 1;
        Postgres database = Postgres.shared();
        try (HangUpWitness witness = new HangUpWitness(database.jdbcUrl())) {
            HangUps test = new HangUps(verdict, witness);
            for (String boot : boots) {
                for (Mode mode : List.of(Mode.UNWATCHED, Mode.OBSERVING, Mode.DEFAULT)) {
                    // A quick run compares on the first three endpoints of the first version only.
                    int compared = boot.equals(boots.get(0)) && mode == Mode.OBSERVING ? 3 : 0;
                    int count = mode.protects() ? ENDPOINTS.size() : verdict.size(ENDPOINTS.size(), compared);
                    test.tryEndpoints(ENDPOINTS.subList(0, count), boot, mode, each);
                    if (mode.protects() || (mode == Mode.UNWATCHED && !verdict.isQuick())) {
                        test.tryEndpoints(List.of(STREAM), boot, mode, each);
                    }
                }
            }
            test.table.print();
            test.judge(total);
            if (!verdict.isQuick()) {
                witness.reset();
                Overload.run(verdict, boots.get(0), database.url());
            }
        }
    }

    private void tryEndpoints(List<Endpoint> endpoints, String boot, Mode mode, int each) throws Exception {
        try (HangUpService service =
                new HangUpService(boot, mode, Postgres.shared().url(), endpoints.contains(STREAM))) {
            tryEndpoints(service, endpoints, boot, mode, each);
        }
    }

    private void tryEndpoints(HangUpService service, List<Endpoint> endpoints, String boot, Mode mode, int each)
            throws Exception {
        boolean curing = mode.protects();
        int wanted = curing ? each : Math.min(each, 2_000);
        int trials = (wanted - 1) / MAX_PER_TRIAL + 1;
        for (Endpoint endpoint : endpoints) {
            HangUpTrial sum = null;
            for (int i = 0; i < trials; i++) {
                HangUpTrial trial = HangUpTrial.run(service, witness, endpoint, mode, wanted / trials + 1);
                sum = sum == null ? trial : sum.plus(trial);
                boolean unexpected = curing
                        ? trial.wasHarmed() || trial.accused()
                        : mode == Mode.OBSERVING
                                && trial.wasHarmed()
                                && trial.reported().isEmpty();
                if (unexpected) {
                    System.err.print(service.log());
                }
            }
            System.out.printf("%,9d  Boot %s, %s, %s%n", sum.hangUps(), boot, mode, endpoint.name());
            record(boot, endpoint, mode, sum);
        }
    }

    private void record(String boot, Endpoint endpoint, Mode mode, HangUpTrial trial) {
        String outcome = trial.rescues().entrySet().stream()
                .map(kind -> "%,d %s".formatted(kind.getValue(), kind.getKey().replace('_', ' ')))
                .collect(Collectors.joining(", "));
        if (mode == Mode.DEFAULT) {
            cured.add(trial);
        } else if (mode == Mode.OBSERVING && trial.wasHarmed()) {
            observed.add(trial);
            outcome = trial.reported().map(time -> "within " + seconds(time)).orElse("NOT REPORTED");
        }
        table.row(
                boot,
                endpoint.name(),
                mode,
                "%,d".formatted(trial.hangUps()),
                trial.lost(),
                trial.dirty(),
                trial.whole().map(HangUps::seconds).orElse("-"),
                "%,d".formatted(trial.acknowledged()),
                trial.missing(),
                trial.split(),
                outcome);
    }

    private void judge(int total) {
        HangUpTrial all = cured.stream().reduce(HangUpTrial::plus).orElseThrow();
        System.out.printf("With default options: %,d hang-ups, %,d acknowledged%n", all.hangUps(), all.acknowledged());
        verdict.require(all.hangUps() >= total, "the service answered to the end");
        verdict.require(all.collections() == 0, "no garbage collection came");
        verdict.require(!all.rescues().isEmpty(), "the hang-ups met the losses, and the rescues are counted");
        verdict.require(all.lost() == 0, "no connection is lost");
        verdict.require(all.dirty() == 0, "no request shares a transaction, and none is left open");
        verdict.require(all.missing() == 0, "every acknowledged request has both rows");
        verdict.require(all.split() == 0, "no request has one row");
        verdict.require(!all.accused(), "no fault is reported");
        verdict.target(isWithin(all.whole(), 2), "the pool is whole within 2 s of the last hang-up");
        verdict.require(
                !observed.isEmpty()
                        && observed.stream().allMatch(trial -> trial.reported().isPresent()),
                "with protection off each loss is reported, with the framework and the cure");
        verdict.target(observed.stream().allMatch(trial -> isWithin(trial.reported(), 5)), "and that within 5 s");
    }

    private static boolean isWithin(Optional<Duration> time, int seconds) {
        return time.filter(it -> it.compareTo(Duration.ofSeconds(seconds)) <= 0).isPresent();
    }

    private static String seconds(Duration time) {
        return "%.1f s".formatted(Math.ceil(time.toNanos() / 1e8) / 10);
    }
}
