package io.poolwatch.internal.facts;

import org.jspecify.annotations.Nullable;

/** One execution of a statement or a command, with all its results. Two with the same SQL are not the same. */
public final class Execution {

    /** How the driver gets it to the database. */
    public enum Form {
        PLAIN,
        /** The driver sends it only when its rows are asked for. */
        SENT_WHEN_READ,
        /** Several statements, of which only the last one's text is known. */
        BATCH
    }

    private final @Nullable String sql;
    private final Origin origin;
    private final Form form;

    public Execution(@Nullable String sql, Origin origin) {
        this(sql, origin, Form.PLAIN);
    }

    public Execution(@Nullable String sql, Origin origin, Form form) {
        this.form = form;
        this.sql = sql;
        this.origin = origin;
    }

    /** The text with its literals, which must never be shown. Null for a command. */
    public @Nullable String sql() {
        return sql;
    }

    public boolean isSentWhenRead() {
        return form == Form.SENT_WHEN_READ;
    }

    public boolean isBatch() {
        return form == Form.BATCH;
    }

    /** The user's code that asked for it, as far as that is known apart from the borrow's. */
    public Origin origin() {
        return origin;
    }
}
