package io.flinklance.cli.internal.script;

/**
 * One statement of a script.
 *
 * @param sql the text, without comments and without the final semicolon
 * @param line the line of the script on which the text starts, from 1
 */
record Statement(String sql, int line) {

    /** Returns the text moved down to its line, so that the positions in Flink's errors are the script's. */
    String positioned() {
        return "\n".repeat(line - 1) + sql;
    }
}
