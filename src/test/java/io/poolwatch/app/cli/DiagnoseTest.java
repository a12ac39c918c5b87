package io.poolwatch.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Diagnosis;
import io.poolwatch.app.dump.Dump;
import io.poolwatch.app.dump.DumpSource;
import io.poolwatch.app.dump.DumpTaker;
import io.poolwatch.app.dump.Scratch;
import io.poolwatch.testing.BareService;
import io.poolwatch.testing.Eventually;
import io.poolwatch.testing.Postgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Dumps as people have them, of a service on plain Reactor. The shop's tests have each cause. */
@Tag("slow")
class DiagnoseTest {

    private static final String H2 = "r2dbc:h2:mem:///bare";

    @TempDir
    Path folder;

    @Test
    void aLeakIsNamedWithOrWithoutGarbageAndTheDatabaseGivesItsStatement() throws IOException {
        String url = Postgres.shared().url();
        try (BareService service = new BareService(url).order("leak")) {
            Path withGarbage = service.dump(folder.resolve("all.hprof"), "-all");
            Path packed = service.dump(folder.resolve("packed.gz"), "-gz=1");

            assertThat(diagnose(withGarbage.toString(), "--json")
                            .json()
                            .at("/pools/0/leaked")
                            .asInt())
                    .isEqualTo(2);
            Cli text = diagnose(packed.toString(), "--db", url);
            assertThat(text.out())
                    .contains(
                            "STARVED",
                            "leaked 2",
                            "waiting 3",
                            "A leak",
                            "SELECT ? AS leaked",
                            "A dump is one instant");
            assertThat(text.out() + text.err()).doesNotContain("hunter2", Postgres.PASSWORD);
        }
    }

    @Test
    void noValueOfAStatementIsShown() throws IOException {
        try (BareService service = new BareService(Postgres.shared().url()).order("slow")) {
            Cli run = diagnose(service.pid(), "--json");

            assertThat(run.err()).startsWith("The JVM will pause");
            assertThat(run.json().at("/pools/0/holders/0/sql").asString()).isEqualTo("SELECT pg_sleep(?), ?, $1::text");
            assertThat(run.out()).doesNotContain("hunter2", Postgres.PASSWORD);
        }
    }

    @Test
    void nestingIsNamedWithTheUsersClassAndABrokenCopyOfThatDumpGetsOneSentence() throws IOException {
        try (BareService service = new BareService(H2).order("nest")) {
            Path dump = service.dump(folder.resolve("nest.hprof"));
            JsonNode pool = diagnose(dump.toString(), "--json").json().at("/pools/0");
            assertThat(pool.get("cause").asString()).isEqualTo("nested_borrowing");
            assertThat(pool.get("origin").asString()).contains("BareService");
            assertThat(pool.get("acquired").isNull()).isTrue();

            byte[] whole = Files.readAllBytes(dump);
            byte[] packed = Files.readAllBytes(service.dump(folder.resolve("nest.gz"), "-gz=1"));
            refuses(Arrays.copyOf(whole, whole.length / 2), "truncated");
            refuses(Arrays.copyOf(packed, packed.length / 2), "truncated");
            String text = new String(whole, StandardCharsets.ISO_8859_1);
            refuses(
                    text.replace("pendingAcquireStart", "pendingAcquireBegin").getBytes(StandardCharsets.ISO_8859_1),
                    "a version of a library that Poolwatch does not know");
            Path large = service.order("fill 100").dump(folder.resolve("large.hprof"));
            assertThat(program("-Xmx24m", large.toString()).getInputStream())
                    .asString(StandardCharsets.UTF_8)
                    .contains("too little memory")
                    .doesNotContain("\tat ");
        }
    }

    @Test
    void threadsThatBlockBesideIdleHoldersAreNoNesting() throws IOException {
        try (BareService service = new BareService(H2).order("idle")) {
            assertThat(diagnose(service.pid(), "--json")
                            .json()
                            .at("/pools/0/cause")
                            .asString())
                    .isEqualTo("held_idle");
        }
    }

    @Test
    void demandIsNamedAlthoughTheDumpCatchesThePoolBetweenTwoBorrowers() throws IOException {
        try (BareService service = new BareService("").order("handover " + H2 + " 50")) {
            JsonNode pool = diagnose(service.pid(), "--json").json().at("/pools/0");

            assertThat(pool.get("cause").asString()).as(pool.toString()).isEqualTo("too_much_demand");
        }
    }

    @Test
    void aReturnThatHangsIsNeitherDemandNorABorrowPastAWatcher() throws IOException {
        try (BareService service = new BareService("").order("handover " + H2 + " 60000")) {
            JsonNode pool = diagnose(service.pid(), "--json").json().at("/pools/0");

            assertThat(pool.get("diagnosis").asString()).isEqualTo(Diagnosis.UNKNOWN.summary());
        }
    }

    @Test
    void thePauseForADumpThatWeTakeIsNoWait() throws Exception {
        try (BareService service = new BareService(H2);
                Scratch scratch = new Scratch()) {
            Instant beforeTheHang = Instant.now();
            service.order("nest");
            Instant hung = Instant.now();

            DumpSource taken = new DumpTaker(Long.parseLong(service.pid())).take(scratch);
            Dump dump = Dump.read(taken, scratch, step -> {});
            Dump paused = Dump.read(new DumpSource(taken.file(), Optional.of(beforeTheHang)), scratch, step -> {});

            assertThat(taken.begunAt().orElseThrow()).isBetween(hung, dump.takenAt());
            assertThat(Duration.ofNanos(dump.pools().get(0).facts().longestWaitNanos())
                            .minusNanos(paused.pools().get(0).facts().longestWaitNanos()))
                    .isPositive();
        }
    }

    @Test
    void whereCallersTimeOutItSaysSoAndTheDatabaseTellsHowOldTheStatementsAre() throws IOException {
        String url = Postgres.shared().url();
        try (BareService service = new BareService(url).order("impatient")) {
            String dump = service.dump(folder.resolve("impatient.hprof")).toString();

            assertThat(diagnose(dump, "--db", url).out()).contains("STARVED", "Slow queries");
            assertThat(diagnose(dump, "--db", url.replace(Postgres.PASSWORD, "wrong"))
                            .out())
                    .containsOnlyOnce("The database: it refused the login");
        }
    }

    @Test
    void whatIsNoDumpOrHasNoPoolGetsOneSentence() throws IOException {
        refuses(new byte[0], "no heap dump");
        refuses("<html>401</html>".getBytes(StandardCharsets.UTF_8), "no heap dump");
        assertThat(diagnose(folder.resolve("missing").toString()).err()).contains("no such file");
        try (BareService service = new BareService("")) {
            refuses(Files.readAllBytes(service.dump(folder.resolve("none.hprof"))), "no open r2dbc-pool");
            assertThat(Cli.run("top " + service.pid()).toString()).contains("diagnose " + service.pid());
        }
    }

    @Test
    void aDumpThatWeTakeIsItsOwnersAloneAndGoesWhenWeAreInterrupted() throws IOException {
        try (BareService service = new BareService(H2).order("fill 60")) {
            Process run = program("-Djava.io.tmpdir=" + folder, service.pid());
            Eventually.holds(() -> assertThat(files()).hasSize(2));
            for (Path file : files()) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                        .endsWith("------");
            }

            run.destroy();

            assertThat(run.onExit().join().exitValue()).isNotZero();
            assertThat(files()).isEmpty();
            service.order("live on");
        }
    }

    private List<Path> files() {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.skip(1).toList();
        } catch (IOException failed) {
            throw new UncheckedIOException(failed);
        }
    }

    private void refuses(byte[] content, String reason) throws IOException {
        Cli run = diagnose(Files.write(folder.resolve("given"), content).toString());

        assertThat(run.exitCode()).isOne();
        assertThat(run.out()).isEmpty();
        assertThat(run.err().lines().filter(line -> !line.matches("\\d+ s: .*")))
                .singleElement()
                .asString()
                .contains(reason);
    }

    private static Cli diagnose(String... arguments) {
        return Cli.run(
                Map.of(),
                Stream.concat(Stream.of("diagnose"), Stream.of(arguments)).toArray(String[]::new));
    }

    private static Process program(String option, String subject) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        option,
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "diagnose",
                        subject)
                .redirectErrorStream(true)
                .start();
    }
}
