package io.flinklance.sql.internal;

import io.flinklance.internal.connector.OpenTable;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * For REPLACE TABLE, Flink drops the table before it runs the query, so a query that reads the same table would lose
 * all its rows. A catalog is told of nothing but an ordinary drop. Flink plans the query first, on the same thread, and
 * only the callers on the stack show that a read and a drop belong to such a statement. ReplaceTableTest pins the
 * names of those callers.
 */
public final class SelfReplacement {
    private static final ThreadLocal<Set<String>> PATHS_READ = ThreadLocal.withInitial(HashSet::new);

    private SelfReplacement() {}

    static void noteRead(String path) {
        if (isCalledFrom(frame -> frame.getClassName().endsWith(".SqlReplaceTableAsConverter"))) {
            PATHS_READ.get().add(path);
        }
    }

    /** Refuses to drop a table that the REPLACE TABLE statement on this thread reads. */
    public static void refuseIfRead(String name, String path) {
        boolean isRead = PATHS_READ.get().stream().anyMatch(read -> OpenTable.samePath(read, path));
        statementEnded();
        if (isRead && isCalledFrom(frame -> frame.getMethodName().equals("getModifyOperation"))) {
            throw new CatalogException("Replacing " + name + " would delete it, with its history, before the query"
                    + " reads it. Use INSERT OVERWRITE, or give the result another name.");
        }
    }

    /** Forgets the reads. Creating a table calls this too, since a statement that finds nothing to replace drops nothing. */
    public static void statementEnded() {
        PATHS_READ.remove();
    }

    private static boolean isCalledFrom(Predicate<StackWalker.StackFrame> caller) {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(caller));
    }
}
