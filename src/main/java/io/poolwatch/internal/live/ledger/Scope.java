package io.poolwatch.internal.live.ledger;

import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.ScopeEnd;
import io.poolwatch.internal.facts.ScopeFacts;
import io.poolwatch.internal.upstream.Spring;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;

/** One request or task: the owner of what is borrowed inside it. */
public final class Scope {

    private static final int MAX_TEXT = 200;

    private record Frozen(
            String label,
            @Nullable Object kind,
            Origin handler,
            @Nullable String traceId) implements ScopeDetails {}

    private static final AtomicLong IDS = new AtomicLong();

    /** Its leases that are not over, or of which a report may yet speak. */
    private final AtomicInteger unfinished = new AtomicInteger();

    /** Zero until somebody asks for it. This object's monitor guards it. */
    private long id;

    private volatile ScopeDetails details;
    private volatile @Nullable ScopeEnd end;
    private volatile boolean settled;
    private volatile @Nullable Runnable whenHandled;
    /** The barrier of a response's stream that was left hanging when its request ended. {@link Spring} explains it. */
    private volatile @Nullable Subscription abandoned;

    private volatile boolean streamCancelled;
    private volatile boolean rolledBack;

    public Scope(ScopeDetails details) {
        this.details = details;
    }

    /** Sets the one action that runs when its task fails, completes or is cancelled, just before the end is recorded. */
    public void whenHandled(Runnable action) {
        whenHandled = action;
    }

    public void handled() {
        Runnable action = whenHandled;
        if (action != null) {
            whenHandled = null;
            action.run();
        }
    }

    /** Records the end. Only the first call counts. */
    public void end(ScopeEnd how) {
        if (end == null) {
            if (unfinished.get() > 0) {
                freeze();
            }
            end = how;
        }
    }

    /** Lets go of the request behind it, now or when it ends. Call this before keeping one of its leases for long. */
    public void keep() {
        unfinished.incrementAndGet();
        if (end != null) {
            freeze();
        }
    }

    /** All who were told of the end have returned, so a {@code doFinally} is about to have its turn. */
    public void settle() {
        settled = true;
    }

    /** Like the next two, this may run the user's code, so it must never be called under a lock. */
    public String label() {
        return read(ScopeDetails::label).map(Scope::cut).orElse("");
    }

    public Origin handler() {
        return read(ScopeDetails::handler).orElse(Origin.UNKNOWN);
    }

    public Optional<String> traceId() {
        return read(ScopeDetails::traceId).map(Scope::cut);
    }

    public synchronized long id() {
        if (id == 0) {
            id = IDS.incrementAndGet();
        }
        return id;
    }

    /** Scopes with an equal kind have the same label and handler. It costs less than those do. */
    public Object kind() {
        return read(ScopeDetails::kind).orElseGet(this::label);
    }

    ScopeFacts facts(@Nullable ScopeEnd seenEnd) {
        return new ScopeFacts(id(), label(), handler(), traceId().orElse(null), seenEnd);
    }

    /** How it ended, or null while it runs. */
    public @Nullable ScopeEnd ending() {
        return end;
    }

    /** Call this only once the request has ended. */
    public void abandonIfNeverWritten(Object barrier) {
        if (barrier instanceof Subscription stream && Spring.isNeverWritten(barrier)) {
            abandoned = stream;
        }
    }

    public boolean hasAbandonedStream() {
        Subscription stream = abandoned;
        return stream != null && Spring.isOpen(stream);
    }

    public void cancelAbandonedStream() {
        Subscription stream = abandoned;
        abandoned = null;
        if (stream != null && Spring.isOpen(stream)) {
            streamCancelled = true;
            stream.cancel();
        }
    }

    /** Whether we cancelled its stream, so that the returns which follow are rescues. */
    public boolean wasStreamCancelled() {
        return streamCancelled;
    }

    public void markRollback() {
        rolledBack = true;
    }

    /** Whether one of its borrowers has sent a rollback. */
    public boolean hasRolledBack() {
        return rolledBack;
    }

    void leaseBegan() {
        unfinished.incrementAndGet();
    }

    void leaseEndedWell() {
        unfinished.decrementAndGet();
    }

    boolean isSettled() {
        return settled;
    }

    /** The details may hold the whole request, and with it the handle that we wait to see collected. */
    private void freeze() {
        details = new Frozen(
                label(),
                read(ScopeDetails::kind).orElse(null),
                handler(),
                traceId().orElse(null));
    }

    private <T> Optional<T> read(Function<ScopeDetails, @Nullable T> detail) {
        try {
            return Optional.ofNullable(detail.apply(details));
        } catch (Throwable usersCodeFailed) {
            return Optional.empty();
        }
    }

    private static String cut(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT));
    }
}
