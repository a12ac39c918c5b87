package io.poolwatch.internal.sql;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a call or a statement is meant to do to the transaction. Whether it did so is for the driver to say. */
public enum TransactionEffect {
    NONE,
    BEGIN,
    COMMIT,
    ROLLBACK;

    private static final Pattern FIRST_WORD = Pattern.compile(
            "(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+){0,200}+(?:(begin|start\\s+transaction)|(commit|end)|rollback|abort)\\b");

    /** With one of these, a statement is a block or a script that ends itself, or it leaves a transaction open. */
    private static final Pattern UNDOING_WORD = Pattern.compile("(?i)\\b(?:commit|end|rollback|chain|to)\\b");

    /** Nearly all statements begin with one of these, and are spared the patterns. */
    private static final List<String> COMMON_VERBS = List.of("select", "insert", "update", "delete");

    /** A guess from the first word, for the moment in which a statement is sent and not yet answered. */
    public static TransactionEffect guess(String sql) {
        for (String verb : COMMON_VERBS) {
            if (sql.regionMatches(true, 0, verb, 0, verb.length())) {
                return NONE;
            }
        }
        Matcher first = FIRST_WORD.matcher(sql);
        if (!first.lookingAt() || UNDOING_WORD.matcher(sql).find(first.end())) {
            return NONE;
        }
        return first.group(1) != null ? BEGIN : first.group(2) != null ? COMMIT : ROLLBACK;
    }

    public boolean ends() {
        return this == COMMIT || this == ROLLBACK;
    }
}
