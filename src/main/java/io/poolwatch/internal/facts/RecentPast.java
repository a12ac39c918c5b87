package io.poolwatch.internal.facts;

import io.poolwatch.Usage;
import java.time.Duration;
import java.util.Map;

/**
 * The last seconds, which tell of the holds that have ended as well as of those that go on.
 *
 * @param sightings how often a busy holder was seen in each state, over all rounds
 * @param examples the latest holder that was seen in each state
 * @param busyJustNow how many connections are known to have been in use within {@link #JUST_NOW}: the most that one
 *     round saw or, in a dump, those that came back while callers queued. One instant may catch several between two
 *     borrowers, and in a small pool all of them
 */
public record RecentPast(
        Usage usage, Map<WaitState, Integer> sightings, Map<WaitState, Holder> examples, int busyJustNow) {

    public static final Duration JUST_NOW = Duration.ofMillis(250);

    /** The part of the connections' time that went to this state. */
    public double share(WaitState state) {
        int all = sightings.values().stream().mapToInt(Integer::intValue).sum();
        return sightings.getOrDefault(state, 0) / (double) Math.max(1, all);
    }
}
