package io.poolwatch.internal.live.probe;

import static org.assertj.core.api.Assertions.assertThat;

import io.poolwatch.Loss;
import io.poolwatch.Poolwatch;
import io.poolwatch.internal.facts.Custody;
import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.facts.Origin;
import io.poolwatch.internal.live.ledger.Barrier;
import io.poolwatch.internal.live.ledger.Desk;
import io.poolwatch.internal.live.ledger.Lease;
import io.poolwatch.internal.live.ledger.Work;
import io.poolwatch.internal.live.wrap.Wire;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which of the libraries' own losses explains a holder. */
class LossesTest {

    private static final Origin SPRING = Origin.ofMethod("org.springframework.r2dbc.Utils", "get");

    @ParameterizedTest
    @CsvSource({
        "true, true, 1, false, true",
        "true, true, 2, false, false",
        "true, true, 0, true, false",
        "false, true, 0, false, false",
        "true, false, 0, false, false"
    })
    void aCollectedConnectionWasDroppedBySpringIfItNeverGotPastItsBegin(
            boolean managed, boolean spring, int commands, boolean sql, boolean dropped) {
        Desk desk = new Desk(1);
        desk.handles = Wire::collected;
        Lease lease = desk.lend(spring ? Desk.from(SPRING) : Desk.SHOP, null, managed ? Desk.MANAGED : Custody.UNKNOWN);
        IntStream.range(0, commands).forEach(i -> desk.begin(lease));
        if (sql) {
            desk.ran(lease, "SELECT a");
        }

        assertThat(Losses.of(desk.view(lease), List.of()))
                .isEqualTo(Optional.of(Loss.DROPPED_TRANSACTION).filter(loss -> dropped));
    }

    @ParameterizedTest
    @CsvSource({
        "kotlinx.coroutines.X, 0, true",
        "org.jooq.X, 0, true",
        "com.example.X, 0, false",
        "org.jooq.X, 1, false"
    })
    void whereThePipelineIsHiddenUnreadRowsBelongToTheScopesAbandonedStream(
            String consumer, int demand, boolean abandoned) {
        Wire wire = new Wire(false);
        Poolwatch.scope(wire.create()).block();
        Lease lease = wire.holder().lease();
        lease.learn(known -> known.withConsumer(consumer));
        new Desk(1).start(lease, Work.Kind.ROWS, new Execution("SELECT a", Origin.UNKNOWN), demand);
        assertThat(Losses.of(wire.holder(), List.of())).isEmpty();
        lease.scope().abandonIfNeverWritten(new Barrier());
        assertThat(Losses.of(wire.holder(), List.of()))
                .isEqualTo(Optional.of(Loss.ABANDONED_STREAM).filter(loss -> abandoned));
    }
}
