package io.poolwatch.testing;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;

/** Fails a test during which an event loop or a timer thread blocked. */
public final class NoBlocking implements BeforeEachCallback, AfterEachCallback {

    private static final Queue<Error> FOUND = new ConcurrentLinkedQueue<>();

    /** Registered for the whole suite: in a thread that started earlier, BlockHound mistakes idling for blocking. */
    public static final class Installer implements org.junit.jupiter.api.extension.Extension {
        public Installer() {
            BlockHound.install(builder -> builder
                    // Cancelling a timer takes the same brief lock as setting one, which Reactor's own rules allow.
                    .allowBlockingCallsInside(
                            ScheduledThreadPoolExecutor.class.getName() + "$DelayedWorkQueue", "remove")
                    // An io_uring loop that has ended spins until a last wake-up call has left it. It serves nobody by
                    // then.
                    .allowBlockingCallsInside("io.netty.channel.uring.IoUringIoHandler", "closeWakeupGate")
                    .blockingMethodCallback(method -> FOUND.add(new BlockingOperationError(method))));
        }
    }

    /** Takes what was found so far. */
    public static List<Error> take() {
        return Stream.generate(FOUND::poll).takeWhile(Objects::nonNull).toList();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        FOUND.clear();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        for (Error error : take()) {
            throw error;
        }
    }
}
