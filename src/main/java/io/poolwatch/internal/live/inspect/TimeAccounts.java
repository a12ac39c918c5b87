package io.poolwatch.internal.live.inspect;

import io.poolwatch.internal.diagnose.Text;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.facts.Origins;
import io.poolwatch.internal.live.ledger.Scope;
import io.poolwatch.internal.live.ledger.Spent;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the pool's time went in the last minutes, by origin. The inspector does the sums, off the borrowers' threads. */
public final class TimeAccounts {

    /** The row for all origins that are not told apart. */
    public static final String OTHERS = "(other origins)";

    /** The present minute and the four before it. */
    public static final Duration WINDOW = Duration.ofMinutes(5);

    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    /** Past this many origins in a minute, further ones count as {@link #OTHERS}. */
    private static final int MAX_ORIGINS = 1_200;

    /** Past this many marks, all are forgotten and learned again. */
    private static final int MAX_MARKS = 4_000;

    private static final String SEVERAL = "";

    private record Minute(long start, Map<String, OriginTime> origins) {}

    /** What is known of a borrow without a look at the stack. The SQL is kept only as its hash. */
    private record Mark(Object kind, int sql) {}

    private final Deque<Minute> minutes = new ArrayDeque<>();

    /** The origin of the borrows with each mark whose lines were taken. Only the inspector's rounds use this. */
    private final Map<Mark, String> origins = new HashMap<>();

    /** The name for borrows with each mark whose lines were not taken and cannot be told from the others. */
    private final Map<Mark, String> withoutLines = new HashMap<>();

    /** A pipeline that is assembled once and subscribed for each request has one site for all its borrows. */
    private @Nullable Origin lastSite;

    private String lastName = OTHERS;

    TimeAccounts() {}

    void add(List<Spent> ended, long now) {
        if (ended.isEmpty()) {
            return;
        }
        // The names come first, since a scope's label is the user's code and must not run under the lock.
        List<String> names = ended.stream().map(spent -> nameOf(spent, now)).toList();
        synchronized (this) {
            forgetOld(now);
            if (minutes.isEmpty() || now - minutes.getLast().start() >= MINUTE) {
                minutes.add(new Minute(now, new HashMap<>()));
            }
            Map<String, OriginTime> minute = minutes.getLast().origins();
            for (int i = 0; i < ended.size(); i++) {
                String name = minute.size() < MAX_ORIGINS || minute.containsKey(names.get(i)) ? names.get(i) : OTHERS;
                minute.computeIfAbsent(name, unknown -> new OriginTime()).add(ended.get(i), WINDOW.toNanos());
            }
        }
    }

    /** The greediest origins, greediest first, and then the rest in one row. Holds that go on count too. */
    public Map<String, OriginTime> top(int most, List<Holder> holders, long now) {
        Map<String, OriginTime> all = new HashMap<>();
        for (int i = 0; i < holders.size(); i++) {
            LeaseFacts holder = holders.get(i).lease();
            all.computeIfAbsent(i < Text.MAX_GROUPED ? Text.origin(holder) : OTHERS, unknown -> new OriginTime())
                    .addOpen(holder.ageNanos(), holder.sqlNanos(), WINDOW.toNanos());
        }
        synchronized (this) {
            forgetOld(now);
            minutes.forEach(minute -> minute.origins()
                    .forEach((name, time) -> all.computeIfAbsent(name, unknown -> new OriginTime())
                            .addAll(time)));
        }
        Map<String, OriginTime> top = new LinkedHashMap<>();
        all.entrySet().stream()
                .sorted(Comparator.comparingLong(entry ->
                        entry.getKey().equals(OTHERS) ? 0 : -entry.getValue().heldNanos()))
                .forEach(entry -> top.computeIfAbsent(
                                top.size() < most ? entry.getKey() : OTHERS, unknown -> new OriginTime())
                        .addAll(entry.getValue()));
        return top;
    }

    /** Under heavy load most lines are not taken. Such a borrow goes to the one origin that has had its mark, if any. */
    private String nameOf(Spent spent, long now) {
        Origins known = spent.origins();
        if (known.site() == lastSite) {
            return lastName;
        }
        if (origins.size() + withoutLines.size() >= MAX_MARKS) {
            origins.clear();
            withoutLines.clear();
        }
        Mark mark = markOf(spent.lease().scope(), spent.statement());
        if (known.isNameless()) {
            return nameWithoutALine(mark, spent, now);
        }
        if (known.wasSkipped()) {
            String name = origins.getOrDefault(mark, SEVERAL);
            return name.equals(SEVERAL) ? nameWithoutALine(mark, spent, now) : name;
        }
        Origin origin = spent.lease().origin();
        String name = origin.describe()
                .orElseGet(() -> Text.origin(spent.lease().view(now).facts()));
        origins.merge(mark, name, (before, found) -> before.equals(found) ? before : SEVERAL);
        if (origin == known.site() && origin.line().isPresent()) {
            lastSite = origin;
            lastName = name;
        }
        return name;
    }

    private String nameWithoutALine(Mark mark, Spent spent, long now) {
        return withoutLines.computeIfAbsent(
                mark, unknown -> Text.origin(spent.lease().view(now).facts()));
    }

    private static Mark markOf(@Nullable Scope scope, @Nullable Execution statement) {
        String sql = statement == null ? null : statement.sql();
        return new Mark(scope == null ? "" : scope.kind(), sql == null ? 0 : sql.hashCode());
    }

    private void forgetOld(long now) {
        while (!minutes.isEmpty() && now - minutes.getFirst().start() >= WINDOW.toNanos()) {
            minutes.removeFirst();
        }
    }
}
