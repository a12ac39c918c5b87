package io.poolwatch.app.dump;

import io.poolwatch.internal.database.Inquiry;
import io.poolwatch.internal.facts.DatabaseAnswer;
import io.poolwatch.internal.facts.DatabaseFacts;
import io.poolwatch.internal.facts.DatabaseSession;
import io.poolwatch.internal.facts.Holder;
import io.poolwatch.internal.facts.LeaseFacts;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.WaitState;
import io.poolwatch.internal.sql.Dialect;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import reactor.core.publisher.Mono;

/** Joins the database's sessions to a dump's holders, by their ids. */
public final class SessionJoin {

    /** A first login loads the driver's classes, and here nobody is waiting for a report. */
    private static final Duration LIMIT = Inquiry.LIMIT.multipliedBy(5);

    private static final Set<DatabaseAnswer.Outcome> NO_CONNECTION = EnumSet.of(
            DatabaseAnswer.Outcome.FULL, DatabaseAnswer.Outcome.LOGIN_REFUSED, DatabaseAnswer.Outcome.UNREACHABLE);

    private SessionJoin() {}

    /** It blocks. A leaked connection also gets the last statement that the database saw on it. */
    public static Dump join(Dump dump, ConnectionFactory database) {
        Inquiry inquiry = Inquiry.through(
                        database, Dialect.of(database.getMetadata().getName()))
                .orElseThrow();
        DatabaseAnswer first = ask(inquiry, List.of());
        List<Dump.Named> pools = new ArrayList<>();
        for (Dump.Named pool : dump.pools()) {
            List<Long> sessions = PoolFacts.sessionIdsOf(pool.facts().withSessions());
            PoolFacts facts = pool.facts();
            if (NO_CONNECTION.contains(first.outcome())) {
                facts = joined(facts, first, 0);
            } else if (!sessions.isEmpty()) {
                DatabaseAnswer answer = ask(inquiry, sessions);
                long apart = Math.max(
                        0, Duration.between(dump.takenAt(), Instant.now()).toNanos());
                facts = joined(facts, answer, answer.outcome() == DatabaseAnswer.Outcome.ANSWERED ? apart : 0);
            }
            pools.add(new Dump.Named(pool.name(), facts, pool.idle()));
        }
        return new Dump(dump.takenAt(), pools, dump.tooLargeToSearch());
    }

    private static DatabaseAnswer ask(Inquiry inquiry, List<Long> sessions) {
        return inquiry.ask(sessions, Mono.delay(LIMIT).then().toFuture(), System::nanoTime)
                .join();
    }

    private static PoolFacts joined(PoolFacts pool, DatabaseAnswer answer, long age) {
        List<Holder> holders = pool.holders().stream()
                .map(holder -> {
                    DatabaseSession session =
                            answer.sessions().get(holder.driver().sessionId());
                    return session == null ? holder : withLastStatement(withTime(holder, session, age), session);
                })
                .toList();
        return new PoolFacts(
                pool.counts(),
                pool.accounted(),
                pool.lastFailure(),
                holders,
                pool.waiters(),
                pool.recent(),
                pool.pools(),
                pool.unlent(),
                pool.patienceNanos(),
                pool.setup(),
                new DatabaseFacts(answer, holders, age),
                pool.failures(),
                pool.twins());
    }

    /** A statement outside a transaction has a transaction of its own, whose age says how long it had run at the dump. */
    private static Holder withTime(Holder holder, DatabaseSession session, long apart) {
        long ran = session.transactionNanos() - apart;
        boolean isThatStatement = holder.waitsFor() == WaitState.DATABASE
                && !holder.lease().transaction().isOpen()
                && !session.state().waitsForClient();
        return isThatStatement && ran > holder.stillNanos()
                ? new Holder(
                        Borrow.aged(holder.lease(), ran), holder.waitsFor(), holder.obstacle(), ran, holder.driver())
                : holder;
    }

    /** Only a connection that nobody can use is sure to have run nothing since the dump. */
    private static Holder withLastStatement(Holder holder, DatabaseSession session) {
        LeaseFacts lease = holder.lease();
        if (session.sql().isEmpty() || !lease.leaked()) {
            return holder;
        }
        Wire wire = new Wire(
                true, lease.dialect(), session.id(), lease.transaction().isOpen(), List.of(), 0, null);
        LeaseFacts told = new Borrow(lease.id(), null, false, wire, lease.ageNanos())
                .facts(lease.state(), WaitState.NOTHING, session.sql(), null, lease.evidence());
        return new Holder(told, holder.waitsFor(), null, 0, holder.driver());
    }
}
