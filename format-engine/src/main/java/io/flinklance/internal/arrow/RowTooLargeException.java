package io.flinklance.internal.arrow;

import io.flinklance.LanceException;

/** One row decodes to more bytes than its reader was told to take. */
public final class RowTooLargeException extends LanceException {
    private static final long serialVersionUID = 1L;

    RowTooLargeException(long limitBytes) {
        super("A row takes more than " + (limitBytes >> 20) + " MiB.");
    }
}
