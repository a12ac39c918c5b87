package io.poolwatch.app.cli;

import io.poolwatch.app.dump.Dump;
import io.poolwatch.app.dump.DumpDocument;
import io.poolwatch.app.dump.DumpSource;
import io.poolwatch.app.dump.DumpTaker;
import io.poolwatch.app.dump.Scratch;
import io.poolwatch.app.dump.SessionJoin;
import io.poolwatch.app.server.Json;
import io.poolwatch.app.top.Picture;
import io.poolwatch.app.watch.Printable;
import io.poolwatch.app.watch.Reading;
import io.poolwatch.app.watch.Target;
import io.poolwatch.app.watch.UnreadableException;
import io.poolwatch.lab.db.Database;
import io.poolwatch.lab.input.InvalidInputException;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

@Command(
        name = "diagnose",
        description = "Say why a service hangs that has no Poolwatch in it, from its heap.",
        footer = {"", "The exit code is 1 if the JVM or the file could not be read, and 0 otherwise."})
final class DiagnoseCommand implements Callable<Integer> {

    private static final Duration PROGRESS = Duration.ofSeconds(3);
    private static final Pattern MYSQL = Pattern.compile("(?i)^(r2dbc:|jdbc:)?(pool:)?(mysql|mariadb):");

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "PID|FILE", description = "A running JVM, or a heap dump, which may be gzipped.")
    String subject = "";

    @Option(
            names = "--db",
            paramLabel = "URL",
            description =
                    "Also ask the service's database about the holders' sessions: r2dbc:postgresql://user:password@host/name, or r2dbc:mariadb://...")
    @Nullable
    String url;

    @Option(names = "--json", description = "Print the status document.")
    boolean json;

    private volatile String step = "taking the dump";

    @Override
    public Integer call() {
        boolean running = subject.matches("[1-9][0-9]{0,8}");
        String name = running ? "pid " + subject : Printable.line(subject.replaceFirst("(?s).*://.*", "that URL"));
        PrintWriter err = spec.commandLine().getErr();
        try (Scratch scratch = new Scratch();
                Database postgres = url == null || MYSQL.matcher(url.strip()).find() ? null : Database.at(url)) {
            Optional<ConnectionFactory> database = postgres != null
                    ? Optional.of(postgres.connections())
                    : Optional.ofNullable(url).map(DiagnoseCommand::mysql);
            Reading own = running ? readItsFinder() : null;
            if (own instanceof Reading.Status status) {
                err.println(name + " has the finder, so it is read as top does, and no dump is taken.");
                print(name, status, Instant.now());
            } else {
                Dump dump = read(running, scratch, err);
                Dump joined =
                        database.map(factory -> SessionJoin.join(dump, factory)).orElse(dump);
                print(name, (Reading.Status) Reading.parse(DumpDocument.json(joined)), dump.takenAt());
            }
            return ExitCode.OK;
        } catch (UnreadableException | IOException | InvalidPathException unreadable) {
            err.println(name + ": " + Printable.line(String.valueOf(unreadable.getMessage())));
            return ExitCode.SOFTWARE;
        }
    }

    private @Nullable Reading readItsFinder() {
        try (Target target = Target.parse(subject, Map.of())) {
            return target.read().block();
        }
    }

    private Dump read(boolean running, Scratch scratch, PrintWriter err) throws UnreadableException, IOException {
        DumpTaker taker = running ? new DumpTaker(Long.parseLong(subject)) : null;
        if (taker != null) {
            err.println(
                    "The JVM will pause for a moment, up to a few seconds for each gigabyte of heap, while it writes a heap dump. The dump is deleted afterwards.");
            err.flush();
        }
        Disposable ticks = Flux.interval(PROGRESS, Schedulers.boundedElastic())
                .onBackpressureDrop()
                .subscribe(tick ->
                        err.printf("%d s: %s%n", PROGRESS.multipliedBy(tick + 1).toSeconds(), step));
        try {
            DumpSource source = taker != null ? taker.take(scratch) : DumpSource.given(Path.of(subject));
            return Dump.read(source, scratch, next -> step = next);
        } finally {
            ticks.dispose();
        }
    }

    private void print(String name, Reading.Status status, Instant at) {
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(Printable.json(Json.pretty(status.document())));
            return;
        }
        List<String> lines = new Picture(List.of(new Picture.Seen(name, status, at)), at)
                .inDepth("poolwatch diagnose   " + at.truncatedTo(ChronoUnit.SECONDS));
        out.println(String.join(System.lineSeparator(), lines).stripTrailing());
        out.println();
        status.document().path("notes").forEach(note -> out.println(Printable.line(note.asString())));
    }

    /** MariaDB's driver speaks to both. Its own message about a bad URL would quote the password. */
    private static ConnectionFactory mysql(String url) {
        try {
            return ConnectionFactories.get(MYSQL.matcher(url.strip()).replaceFirst("r2dbc:mariadb:"));
        } catch (IllegalArgumentException | IllegalStateException refused) {
            throw new InvalidInputException("db", "must be a URL such as r2dbc:mariadb://user:password@host:3306/name");
        }
    }
}
