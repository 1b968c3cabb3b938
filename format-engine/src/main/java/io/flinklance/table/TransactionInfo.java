package io.flinklance.table;

import java.util.Map;

/** What a commit recorded of itself. */
public interface TransactionInfo {
    /** Returns Lance's name for the operation, such as {@code Append} or {@code Merge}; on a grouped table also {@code Fold} and {@code Group}. */
    String operation();

    String uuid();

    /** The version that the writer started from. */
    long readVersion();

    Map<String, String> properties();
}
