package io.flinklance.internal.arrow;

import io.flinklance.LanceException;

/** An allocation would pass the limit on native memory. It may succeed once other work has freed some. */
public final class NativeMemoryException extends LanceException {
    private static final long serialVersionUID = 1L;

    NativeMemoryException(String message) {
        super(message);
    }
}
