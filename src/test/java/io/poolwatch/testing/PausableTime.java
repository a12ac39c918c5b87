package io.poolwatch.testing;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Virtual time in which the JVM can stand still, as it does for a garbage collection. */
public final class PausableTime extends VirtualTimeScheduler {

    private volatile Duration paused = Duration.ZERO;

    public PausableTime() {
        super(false);
    }

    /** The clock moves on, and no task runs meanwhile. */
    public void pauseFor(Duration time) {
        paused = paused.plus(time);
    }

    @Override
    public long now(TimeUnit unit) {
        return super.now(unit) + unit.convert(paused);
    }
}
