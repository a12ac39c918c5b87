package io.poolwatch.app.dump;

import io.poolwatch.app.watch.LocalProcess;
import io.poolwatch.app.watch.UnreadableException;
import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Has a running JVM write a heap dump, with the JDK's own {@code jcmd}. That attaches by sending SIGQUIT, which ends a
 * process that has no handler for it, and makes a JVM that takes no attach print its threads. So it looks first.
 */
public final class DumpTaker {

    private static final int SIGQUIT = 3;
    private static final String NO_ATTACH =
            "the JVM takes no attach: it is still starting, or has that turned off. Get a dump from /actuator/heapdump, and diagnose that file";

    /** A dump spends more bytes on each object than the heap does, but has none of the garbage. */
    private static final double BYTES_PER_RESIDENT_BYTE = 1.5;

    /** The JVM writes this time with its locale's decimal mark. It includes the collection before the dump. */
    private static final Pattern CREATED = Pattern.compile("Heap dump file created .* in (\\d+)\\D(\\d{3}) secs");

    private final LocalProcess process;
    private final Path jcmd =
            Path.of(System.getProperty("java.home"), "bin", File.separatorChar == '/' ? "jcmd" : "jcmd.exe");

    /** Fails unless it is harmless to ask this process for a dump. */
    public DumpTaker(long pid) throws UnreadableException {
        process = new LocalProcess(pid);
        process.requireJvm();
        if (!Files.isExecutable(jcmd)) {
            throw new UnreadableException(
                    "taking a dump needs a JDK, and this Java has no jcmd. Get a dump from /actuator/heapdump, and diagnose that file");
        }
        if (LocalProcess.isOnLinux() ? !takesAttach() : !isListed()) {
            throw new UnreadableException(NO_ATTACH);
        }
    }

    public DumpSource take(Scratch scratch) throws IOException, UnreadableException {
        Path home = home();
        long resident = LocalProcess.isOnLinux()
                ? 1024 * Long.parseLong(process.status("VmRSS").replaceAll("\\D", ""))
                : 1 << 30;
        Path directory = scratch.directoryIn(seenFromHere(home), Math.round(resident * BYTES_PER_RESIDENT_BYTE));
        if (LocalProcess.isOnLinux()) {
            // The JVM writes the file itself, and root may be asking a service that runs as another user.
            Files.setOwner(directory, Files.getOwner(Path.of("/proc", Long.toString(process.pid()))));
        }
        Instant asked = Instant.now();
        String said = jcmd(
                Long.toString(process.pid()),
                "GC.heap_dump",
                '"'
                        + home.resolve(directory.getFileName())
                                .resolve("heap.hprof")
                                .toString()
                        + '"');
        Matcher created = CREATED.matcher(said);
        if (!created.find()) {
            throw new UnreadableException("the JVM wrote no dump: "
                    + said.lines()
                            .filter(line -> !line.isBlank() && !line.startsWith("\t"))
                            .reduce((first, last) -> last)
                            .orElse("no answer"));
        }
        Path file = directory.resolve("heap.hprof");
        long millis = Long.parseLong(created.group(1) + created.group(2));
        Instant begun = Files.getLastModifiedTime(file).toInstant().minusMillis(millis);
        // A network file system has a clock of its own.
        return new DumpSource(file, Optional.of(begun.isBefore(asked) ? asked : begun));
    }

    /** As the JVM sees it. A default directory that lies in memory would count against the service's own limit. */
    private Path home() throws UnreadableException {
        String chosen = System.getProperty("java.io.tmpdir");
        if (!LocalProcess.isOnLinux() || !chosen.equals("/tmp")) {
            return Path.of(chosen).toAbsolutePath();
        }
        String mounts = process.read("mounts");
        return Stream.of("/tmp", "/var/tmp")
                .filter(place ->
                        !mounts.contains(" " + place + " tmpfs ") && Files.isWritable(seenFromHere(Path.of(place))))
                .map(Path::of)
                .findFirst()
                .orElseThrow(
                        () -> new UnreadableException(
                                "it has no /tmp or /var/tmp on a disk. Name a directory for the dump with java -Djava.io.tmpdir=DIR"));
    }

    private Path seenFromHere(Path its) {
        return LocalProcess.isOnLinux() ? Path.of("/proc", Long.toString(process.pid()), "root", its.toString()) : its;
    }

    /** Under {@code -Xrs} a JVM has no handler, but opens its socket at the start, so that no signal is sent. */
    private boolean takesAttach() throws UnreadableException {
        if (Files.exists(process.tmp().resolve(".java_pid" + process.ownPid()))) {
            return true;
        }
        String mask = process.status("SigCgt");
        return !mask.isEmpty()
                && new BigInteger(mask, 16).testBit(SIGQUIT - 1)
                && !(process.read("cmdline") + process.read("environ")).contains("+DisableAttachMechanism");
    }

    /** Listing reads files, and contacts no JVM. */
    private boolean isListed() throws UnreadableException {
        try {
            return jcmd("-l").lines().anyMatch(line -> line.startsWith(process.pid() + " "));
        } catch (IOException failed) {
            throw new UnreadableException("jcmd cannot be run");
        }
    }

    private String jcmd(String... arguments) throws IOException {
        Process run = new ProcessBuilder(Stream.concat(Stream.of(jcmd.toString()), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        return new String(run.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }
}
