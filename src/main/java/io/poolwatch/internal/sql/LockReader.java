package io.poolwatch.internal.sql;

import io.poolwatch.internal.sql.Locking.Advisory;
import io.poolwatch.internal.sql.Locking.Mode;
import io.poolwatch.internal.sql.Token.Kind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Finds the tables and the locks of some SQL by the keywords that stand before them. */
final class LockReader {

    private static final int MAX_TABLES = 64;

    /** These may stand between a keyword and its table. */
    private static final Set<String> MODIFIERS =
            Set.of("only if exists table tables into from ignore low_priority high_priority delayed quick".split(" "));

    /** These end a list of tables. */
    private static final Set<String> CLAUSES =
            Set.of(("select set values where group having order limit offset fetch for union intersect except window "
                            + "returning with when")
                    .split(" "));

    /** After these, INSERT, UPDATE, DELETE and LOCK are part of a clause, and start no statement. */
    private static final Set<String> NOT_BEFORE_VERB =
            Set.of("for key do on then or of before after . , @ :".split(" "));

    private static final Set<String> NOT_TABLES = Set.of("dual", "lateral", "as");

    private final Mask mask;
    private final Map<String, Mode> modes = new HashMap<>();
    private boolean takesLocks;
    private Advisory advisory = Advisory.NONE;
    private boolean waits;

    private LockReader(Mask mask) {
        this.mask = mask;
    }

    static Locking read(String sql, Dialect dialect) {
        String text = sql.substring(0, Math.min(sql.length(), Queries.MAX_LENGTH));
        LockReader reader = new LockReader(new Mask(text, dialect));
        for (Words words : Words.likeliest(text, dialect).statements()) {
            if (words.at(0, "create") && words.contains("begin")) {
                // The statements that follow are the body of a routine, and do not run now.
                break;
            }
            boolean onlyPlanned = words.at(0, "explain") && !words.contains("analyze");
            if (!onlyPlanned && !words.anyAt(0, "create", "grant", "revoke", "show", "fetch", "prepare")) {
                reader.new Statement(words).read();
            }
        }
        return new Locking(reader.takesLocks, reader.modes.keySet(), reader.modes, reader.advisory, reader.waits);
    }

    /** What is known inside one pair of parentheses. */
    private static final class Scope {
        /** FROM names tables in a query, but not in a function such as EXTRACT. */
        private boolean query;

        private boolean inTableList;
        private Mode listMode = Mode.READ;
        private final Set<String> read = new HashSet<>();
    }

    private final class Statement {

        private final Words words;
        private final boolean impatient;
        private final boolean upsert;
        private final Deque<Scope> outer = new ArrayDeque<>();
        private final Set<String> subqueryNames = new HashSet<>();
        private Scope scope = new Scope();

        Statement(Words words) {
            this.words = words;
            upsert = words.contains("do", "update") || words.contains("key", "update");
            impatient = words.contains("nowait") || words.contains("skip", "locked") || words.contains("readpast");
        }

        void read() {
            for (int i = 0; i < words.size(); i++) {
                structure(i);
                if (words.is(i, Kind.WORD)) {
                    lockingClause(i);
                    advisoryCall(i);
                    if (!NOT_BEFORE_VERB.contains(words.text(i - 1))) {
                        verb(i);
                    }
                }
            }
            waits |= !impatient && !modes.isEmpty();
        }

        private void structure(int i) {
            switch (words.text(i)) {
                case "(" -> {
                    outer.push(scope);
                    scope = new Scope();
                }
                case ")" -> scope = outer.isEmpty() ? scope : outer.pop();
                case "," -> {
                    if (scope.inTableList) {
                        table(i + 1, scope.listMode);
                    }
                }
                case "from", "join", "using" -> {
                    if (scope.query && !words.at(i - 1, "distinct") && !words.at(i - 1, "delete")) {
                        tables(i + 1, deletesByAlias(i) ? Mode.WRITE_ROWS : Mode.READ);
                    }
                }
                case "as" -> {
                    if (words.anyAt(i + 1, "(", "materialized", "not") && words.isName(i - 1)) {
                        subqueryNames.add(name(i - 1));
                    }
                }
                default -> {
                    scope.query |= words.anyAt(i, "select", "update", "delete", "merge");
                    scope.inTableList &= !CLAUSES.contains(words.text(i));
                }
            }
        }

        /** As in {@code DELETE b FROM book b JOIN ...}, where the rows are most likely those of the first table. */
        private boolean deletesByAlias(int from) {
            return words.at(from, "from") && words.at(from - 2, "delete") && !MODIFIERS.contains(words.text(from - 1));
        }

        private void verb(int i) {
            boolean first = i == 0;
            switch (words.text(i)) {
                case "insert" -> write(i, upsert ? Mode.WRITE_ROWS : Mode.INSERT);
                case "update", "delete", "merge" -> write(i, Mode.WRITE_ROWS);
                case "replace" -> {
                    if (first) {
                        write(i, Mode.WRITE_ROWS);
                    }
                }
                case "truncate", "alter", "drop", "lock" -> {
                    if (first) {
                        lockTables();
                    }
                }
                default -> {}
            }
        }

        private void write(int i, Mode mode) {
            // Before a parenthesis the word is a function, and after SELECT it is a column.
            if (words.isName(i + 1) && !words.at(i - 1, "select") && !words.at(i - 1, "as")) {
                takesLocks = true;
                if (!deletesByAlias(i + 2)) {
                    table(words.at(i + 1, "top", "(") ? i + 5 : i + 1, mode);
                }
            }
        }

        private void lockTables() {
            takesLocks = true;
            if (words.at(0, "lock")) {
                boolean readable = words.contains("mode")
                        ? !words.contains("access", "exclusive")
                        : words.contains("read") && !words.contains("write");
                tables(1, readable ? Mode.SHARE_TABLE : Mode.WHOLE_TABLE);
            } else if (words.at(0, "alter", "table")) {
                table(1, Mode.WHOLE_TABLE);
            } else if (words.at(0, "truncate") || words.at(1, "table")) {
                tables(1, Mode.WHOLE_TABLE);
            }
        }

        private void lockingClause(int i) {
            if (words.at(i, "for", "update")
                    || words.at(i, "for", "no", "key", "update")
                    || words.anyAt(i, "updlock", "xlock")) {
                lockRead(i, Mode.WRITE_ROWS);
            } else if (words.at(i, "for", "share")
                    || words.at(i, "for", "key", "share")
                    || words.at(i, "lock", "in", "share", "mode")
                    || words.at(i, "holdlock")) {
                lockRead(i, Mode.SHARE_ROWS);
            } else if (words.at(i, "tablockx")) {
                lockRead(i, Mode.WHOLE_TABLE);
            }
        }

        private void lockRead(int i, Mode mode) {
            takesLocks = true;
            // SQL Server's hints stand in parentheses of their own.
            boolean hint = !words.anyAt(i, "for", "lock");
            Scope query = hint && !outer.isEmpty() ? outer.element() : scope;
            query.read.forEach(table -> use(table, mode));
        }

        private void advisoryCall(int i) {
            String function = words.text(i);
            boolean postgres =
                    function.startsWith("pg_") && function.contains("advisory") && function.contains("_lock");
            if (((postgres || function.equals("get_lock")) && words.at(i + 1, "("))
                    || function.equals("sp_getapplock")) {
                // GET_LOCK with a timeout of zero is a try.
                boolean tries = function.startsWith("pg_try_") || (!postgres && words.at(i + 3, ",", "0", ")"));
                takesLocks = true;
                advisory = tries && advisory != Advisory.AWAITED ? Advisory.TRIED : Advisory.AWAITED;
            }
        }

        private void tables(int at, Mode mode) {
            scope.inTableList = true;
            scope.listMode = mode;
            table(at, mode);
        }

        private void table(int from, Mode mode) {
            int at = skipToName(from);
            boolean function = mode == Mode.READ
                    && words.at(at + 1, "(")
                    && !words.text(at + 2).endsWith("lock");
            if (function || !words.isName(at) || CLAUSES.contains(words.text(at)) || !mask.shows(words.token(at))) {
                return;
            }
            String name = name(at);
            if (!NOT_TABLES.contains(name) && !subqueryNames.contains(name) && use(name, mode) && mode == Mode.READ) {
                scope.read.add(name);
            }
        }

        /** Skips modifiers and qualifiers. The limit keeps a long run of them from taking quadratic time. */
        private int skipToName(int from) {
            int at = from;
            while (at < from + 4 && MODIFIERS.contains(words.text(at))) {
                at++;
            }
            while (at < from + 12 && words.isName(at) && words.at(at + 1, ".")) {
                at += words.at(at + 2, ".") ? 3 : 2;
            }
            return at;
        }

        private boolean use(String table, Mode mode) {
            if (modes.size() >= MAX_TABLES && !modes.containsKey(table)) {
                return false;
            }
            modes.merge(table, mode, (old, next) -> old.compareTo(next) >= 0 ? old : next);
            return true;
        }

        private String name(int at) {
            String text = words.text(at);
            return words.is(at, Kind.QUOTED_NAME)
                    ? text.substring(1, text.length() - 1).replaceAll("[\\p{Cc}\\p{Z}]", " ")
                    : text;
        }
    }
}
