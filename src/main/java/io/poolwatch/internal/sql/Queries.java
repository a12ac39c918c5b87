package io.poolwatch.internal.sql;

/** Tells a query from the statements whose work a rollback would undo. What a function does in it is not seen. */
public final class Queries {

    private Queries() {}

    /** Too slow for the path of every statement. */
    public static boolean onlyReads(String sql, Dialect dialect) {
        return Words.likeliest(sql, dialect).statements().stream().allMatch(Queries::isQuery)
                && !Locking.of(sql, dialect).takesLocks();
    }

    private static boolean isQuery(Words words) {
        return words.anyAt(0, "select", "with", "values", "table", "show", "explain", "(") && !words.contains("into");
    }
}
