package io.poolwatch.internal.sql;

/** Tells a query from the statements whose work a rollback would undo. What a function does in it is not seen. */
public final class Queries {

    /** No more than this is kept or read of a statement. It is enough to see a {@code FOR UPDATE} at the end of most. */
    public static final int MAX_LENGTH = 20_000;

    private Queries() {}

    /** It is false of a text that may have been cut, or cannot be read to its end. Too slow for the path of every statement. */
    public static boolean onlyReads(String sql, Dialect dialect) {
        if (sql.length() >= MAX_LENGTH) {
            return false;
        }
        Words words = Words.likeliest(sql, dialect);
        return words.isComplete()
                && words.statements().stream().allMatch(Queries::isQuery)
                && !Locking.of(sql, dialect).takesLocks();
    }

    private static boolean isQuery(Words words) {
        return words.anyAt(0, "select", "with", "values", "table", "show", "explain", "(") && !words.contains("into");
    }
}
