package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.facts.Execution;
import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Result;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** A batch whose execution the ledger sees. */
final class WatchedBatch implements Batch {

    private final Batch delegate;
    private final WorkTracker tracker;
    private @Nullable String lastSql;

    WatchedBatch(Batch delegate, WorkTracker tracker) {
        this.delegate = delegate;
        this.tracker = tracker;
    }

    @Override
    public Batch add(String sql) {
        delegate.add(sql);
        lastSql = sql;

        return this;
    }

    @Override
    public Publisher<? extends Result> execute() {
        tracker.checkLive();
        return tracker.statement(delegate.execute(), lastSql, Execution.Form.BATCH);
    }
}
