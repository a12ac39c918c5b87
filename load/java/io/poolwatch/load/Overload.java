package io.poolwatch.load;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What patient clients get from a protected service while others hang up, against an unwatched service where nobody does.
 * That one has no hang-ups, since they would not leave it healthy.
 */
final class Overload {

    /** They keep a queue of 150 ms at the pool. The impatient ones join it, and hang up within 100 ms. */
    private static final int PATIENT = 40;

    private static final int IMPATIENT = 20;
    private static final int ROUNDS = 7;
    private static final int SECONDS = 4;

    /** Requests answered and hang-ups, in one second. */
    private record Rates(double answered, double hangUps) {}

    private long failures;

    private Overload() {}

    /** The two take turns, since the machine's speed changes from one minute to the next by more than the target allows. */
    static void run(Verdict verdict, String boot, String database) throws Exception {
        Overload test = new Overload();
        Samples healthy = new Samples();
        Samples overloaded = new Samples();
        Samples hangUps = new Samples();
        try (HangUpService bare = new HangUpService(boot, Mode.UNWATCHED, database, false);
                HangUpService watched = new HangUpService(boot, Mode.DEFAULT, database, false)) {
            bare.startAfresh();
            watched.startAfresh();
            test.measure(bare, 0);
            test.measure(watched, IMPATIENT);
            for (int round = 0; round < ROUNDS; round++) {
                healthy.add(test.measure(bare, 0).answered());
                Rates rates = test.measure(watched, IMPATIENT);
                overloaded.add(rates.answered());
                hangUps.add(rates.hangUps());
            }
        }
        System.out.printf(
                "Patient requests a second: %s when healthy, and %s beside %s hang-ups%n",
                healthy.show(0), overloaded.show(0), hangUps.show(0));
        Samples ratio = overloaded.over(healthy);
        verdict.require(hangUps.quantile(0) > 0, "clients hung up in every round");
        verdict.require(test.failures == 0, "every patient request is answered");
        verdict.target(
                ratio.median() >= 0.95,
                "under overload, patient requests against the healthy rate, at least 0.95: " + ratio.show(2));
    }

    private Rates measure(HangUpService service, int impatientClients) {
        HangUpClients patient = new HangUpClients(service.port(), "/slow");
        HangUpClients impatient = new HangUpClients(service.port(), "/slow");
        AtomicBoolean goOn = new AtomicBoolean(true);
        CompletableFuture<Void> clients = CompletableFuture.allOf(
                HangUpClients.repeat(PATIENT, goOn::get, () -> patient.askPatiently(Duration.ofSeconds(10))),
                HangUpClients.repeat(
                        impatientClients,
                        goOn::get,
                        () -> impatient.ask(
                                Duration.ofMillis(ThreadLocalRandom.current().nextInt(100)))));
        // The queue builds up first.
        Pace.pause(Duration.ofSeconds(1));
        double answered = -patient.acknowledged().size();
        double hangUps = -impatient.hangUps();
        Pace.pause(Duration.ofSeconds(SECONDS));
        answered += patient.acknowledged().size();
        hangUps += impatient.hangUps();
        goOn.set(false);
        clients.join();
        failures += patient.failures();
        return new Rates(answered / SECONDS, hangUps / SECONDS);
    }
}
