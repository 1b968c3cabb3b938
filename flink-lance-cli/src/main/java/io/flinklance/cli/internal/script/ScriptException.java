package io.flinklance.cli.internal.script;

import io.flinklance.LanceException;
import io.flinklance.cli.internal.output.FailureText;

/** A failure at a line of a script. */
final class ScriptException extends LanceException {
    private static final long serialVersionUID = 1L;

    ScriptException(int line, String problem) {
        super("line " + line + ": " + problem);
    }

    ScriptException(int line, Throwable cause) {
        super("line " + line + ": " + FailureText.describe(cause), cause);
    }
}
