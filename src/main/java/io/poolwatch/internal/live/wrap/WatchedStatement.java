package io.poolwatch.internal.live.wrap;

import io.poolwatch.internal.facts.Execution;
import io.poolwatch.internal.sql.Dialect;
import io.r2dbc.spi.Blob;
import io.r2dbc.spi.Clob;
import io.r2dbc.spi.Parameter;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.Wrapped;
import org.reactivestreams.Publisher;

/** A statement whose execution the ledger sees. Bound values pass through and are never kept. */
final class WatchedStatement implements Statement, Wrapped<Statement> {

    private final Statement delegate;
    private final WorkTracker tracker;
    private final String sql;
    private boolean bound;

    WatchedStatement(Statement delegate, WorkTracker tracker, String sql) {
        this.sql = sql;
        this.delegate = delegate;
        this.tracker = tracker;
    }

    @Override
    public Publisher<? extends Result> execute() {
        tracker.checkLive();
        // r2dbc-postgresql sends a statement with bound values only when its rows are asked for.
        boolean sentWhenRead = bound && tracker.dialect == Dialect.POSTGRESQL;
        return tracker.statement(
                delegate.execute(), sql, sentWhenRead ? Execution.Form.SENT_WHEN_READ : Execution.Form.PLAIN);
    }

    @Override
    public Statement unwrap() {
        return tracker.escape(delegate);
    }

    @Override
    public Statement add() {
        delegate.add();
        return this;
    }

    @Override
    public Statement bind(int index, Object value) {
        noteBound(value);
        delegate.bind(index, value);
        return this;
    }

    @Override
    public Statement bind(String name, Object value) {
        noteBound(value);
        delegate.bind(name, value);
        return this;
    }

    @Override
    public Statement bindNull(int index, Class<?> type) {
        bound = true;
        delegate.bindNull(index, type);
        return this;
    }

    @Override
    public Statement bindNull(String name, Class<?> type) {
        bound = true;
        delegate.bindNull(name, type);
        return this;
    }

    @Override
    public Statement returnGeneratedValues(String... columns) {
        delegate.returnGeneratedValues(columns);
        return this;
    }

    @Override
    public Statement fetchSize(int rows) {
        delegate.fetchSize(rows);
        return this;
    }

    private void noteBound(Object value) {
        bound = true;
        Object plain = value instanceof Parameter parameter ? parameter.getValue() : value;
        if (plain instanceof Blob || plain instanceof Clob) {
            tracker.streamsValues = true;
        }
    }
}
