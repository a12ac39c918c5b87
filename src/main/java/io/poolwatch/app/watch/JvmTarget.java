package io.poolwatch.app.watch;

import io.poolwatch.app.watch.Reading.Failure;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A local JVM, read through its status socket. That blocks while the JVM stands still, so each target has a thread of
 * its own, and at most one call under way. Readers that come meanwhile share that call's answer.
 */
final class JvmTarget implements Target {

    private static final int MAX_DIGITS = 9;

    private final long pid;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(task -> {
        Thread daemon = new Thread(task, "poolwatch-reader");
        daemon.setDaemon(true);
        return daemon;
    });

    private @Nullable CompletableFuture<Reading> call;

    JvmTarget(long pid) {
        this.pid = pid;
    }

    static Target of(String digits) {
        if (digits.length() > MAX_DIGITS || Long.parseLong(digits) == 0) {
            throw new InvalidTargetException("A process id is a number from 1 to 999999999");
        }
        return new JvmTarget(Long.parseLong(digits));
    }

    @Override
    public String name() {
        return "pid " + pid;
    }

    @Override
    public Mono<Reading> read() {
        return Mono.fromFuture(this::call, true)
                .timeout(TIMEOUT, Mono.fromSupplier(() -> Failure.timedOut(TIMEOUT)))
                .onErrorResume(error -> Mono.just(new Failure("cannot be read: " + error)));
    }

    /** Each reader gets a copy, which it may cancel. */
    private synchronized CompletableFuture<Reading> call() {
        if (thread.isShutdown()) {
            return CompletableFuture.completedFuture(new Failure("no longer watched"));
        }
        if (call == null || call.isDone()) {
            call = CompletableFuture.supplyAsync(this::readNow, thread);
        }
        return call.copy();
    }

    private Reading readNow() {
        LocalProcess process = new LocalProcess(pid);
        try {
            process.requireJvm();
            List<Reading.Status> parts = new ArrayList<>();
            for (Path socket : LocalJvms.socketsOf(process)) {
                Optional<Reading> part = readFrom(socket);
                if (part.isPresent() && part.get() instanceof Failure failure) {
                    return failure;
                }
                part.ifPresent(status -> parts.add((Reading.Status) status));
            }
            return parts.isEmpty() ? noFinder() : Reading.Status.merge(parts);
        } catch (UnreadableException unreadable) {
            return failure(String.valueOf(unreadable.getMessage()));
        } catch (IOException denied) {
            return failure("its status socket cannot be read. Run this as the service's user");
        }
    }

    /** Nothing for the socket of an earlier process with the same id, or one that is just being closed. */
    private static Optional<Reading> readFrom(Path socket) throws IOException {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            byte[] json = Channels.newInputStream(channel).readNBytes(MAX_SIZE + 1);
            return Optional.of(
                    json.length > MAX_SIZE
                            ? Failure.tooLarge()
                            : Reading.parse(new String(json, StandardCharsets.UTF_8)));
        } catch (SocketException failed) {
            if (failed instanceof ConnectException || Files.notExists(socket)) {
                return Optional.empty();
            }
            throw failed;
        }
    }

    private Failure noFinder() {
        return new Failure(
                "this JVM watches no pool with Poolwatch 0.3 or later. To see its pools all the same, run: poolwatch diagnose "
                        + pid,
                true);
    }

    /** Whatever went wrong with a process that is gone, that it is gone says more. */
    private Failure failure(String reason) {
        return ProcessHandle.of(pid).isPresent()
                ? new Failure(reason)
                : new Failure("no such process is running", true);
    }

    @Override
    public synchronized void close() {
        thread.shutdownNow();
    }
}
