package io.poolwatch.internal.live.origin;

import io.poolwatch.internal.live.ledger.Scope;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;

/**
 * Decides which calls have their line taken. A look at the stack costs more than all the rest of watching a borrow.
 *
 * <p>At ordinary rates every line is taken. A service that stays above them is busy, and has only a thin sample taken
 * until it has calmed down. Once a borrow is reported, the lines in scopes of its kind are all taken again for a while, so
 * that its next repeat names the line. A call is spared only if it is seen to be made in a scope of another kind.
 *
 * <p>Threads race on the fields without a lock. The worst that comes of it is some lines more than the budget allows.
 */
public final class LineBudget {

    /** Ordinary rates go up to 1,000 calls a second, with bursts of 20,000. */
    private static final long INTERVAL = Duration.ofMillis(1).toNanos();

    private static final long BURST = 20_000 * INTERVAL;

    /** A busy service that falls quiet has all its lines taken again within 20 seconds. */
    private static final long MAX_DEBT = 2 * BURST;

    /** The sample is 50 lines a second. A pause saves up to 20, so that a lone request has all of its own. */
    private static final long SAMPLE_INTERVAL = Duration.ofMillis(20).toNanos();

    private static final long SAMPLE_BURST = 20 * SAMPLE_INTERVAL;

    private static final long ALERT = Duration.ofMinutes(1).toNanos();

    /** A report that comes sooner than this after an alert is of a borrow from before it. */
    private static final long TIME_TO_HELP = Duration.ofSeconds(1).toNanos();

    /** Past this many kinds of scope under alert, a further one has to wait for its turn. */
    private static final int MAX_ALERTS = 64;

    /** Set while any budget has an alert, so that scopes make themselves known only then. */
    private static volatile boolean someAlert;

    private static volatile long anyAlertUntil;

    private static final ThreadLocal<@Nullable Scope> SUBSCRIBING = new ThreadLocal<>();

    /** Until when each label is under alert. */
    private final Map<String, Long> alerts = new ConcurrentHashMap<>();

    /** The time at which all calls so far are paid for, whether or not their lines were taken. */
    private volatile long callsPaidAt;

    private volatile long samplesPaidAt;
    private volatile long alertUntil;
    private volatile long missedUntil;
    private volatile long everyLineUntil;
    private final LongSupplier clock;

    public LineBudget(LongSupplier clock) {
        this.clock = clock;
        long now = clock.getAsLong();
        callsPaidAt = now;
        samplesPaidAt = now;
        alertUntil = now;
        missedUntil = now;
        everyLineUntil = now;
    }

    /** Says whether to take this call's line. */
    public boolean allows() {
        long now = clock.getAsLong();
        long debt = Math.max(0, callsPaidAt - now);
        if (debt < MAX_DEBT) {
            callsPaidAt = now + debt + INTERVAL;
        }
        return debt <= BURST || isAlert(now) || samples(now);
    }

    /** Takes every line in scopes with this label for the next minute. */
    public void alert(String label) {
        long now = clock.getAsLong();
        alerts.values().removeIf(until -> until - now <= 0);
        if (alerts.size() < MAX_ALERTS || alerts.containsKey(label)) {
            alerts.put(label, now + ALERT);
        }
        alertUntil = now + ALERT;
        anyAlertUntil = System.nanoTime() + ALERT;
        someAlert = true;
    }

    /**
     * Notes a report that has no line. If one came a while ago, the alert for its kind has not helped: the borrow may
     * come before the route is known, or each scope may have a label of its own. Every line is then taken.
     */
    public void missedALine() {
        long now = clock.getAsLong();
        if (missedUntil - now <= 0) {
            missedUntil = now + ALERT;
        } else if (missedUntil - now <= ALERT - TIME_TO_HELP) {
            everyLineUntil = now + ALERT;
        }
    }

    /** Whether an alert holds for the call that is being made now. */
    public boolean isAlert() {
        return isAlert(clock.getAsLong());
    }

    /** Subscribes to a scope's task. A web framework calls the user's handler in the course of that. */
    public static <T> void subscribe(Scope scope, CorePublisher<? extends T> task, CoreSubscriber<T> subscriber) {
        if (!someAlert) {
            task.subscribe(subscriber);
            return;
        }
        someAlert = anyAlertUntil - System.nanoTime() > 0;
        Scope outer = SUBSCRIBING.get();
        SUBSCRIBING.set(scope);
        try {
            task.subscribe(subscriber);
        } finally {
            SUBSCRIBING.set(outer);
        }
    }

    private boolean isAlert(long now) {
        if (alertUntil - now <= 0) {
            return false;
        }
        Scope scope = SUBSCRIBING.get();
        return scope == null || everyLineUntil - now > 0 || alerts.getOrDefault(scope.label(), now) - now > 0;
    }

    private boolean samples(long now) {
        long debt = Math.max(0, samplesPaidAt - now);
        if (debt >= SAMPLE_BURST) {
            return false;
        }
        samplesPaidAt = now + debt + SAMPLE_INTERVAL;
        return true;
    }
}
