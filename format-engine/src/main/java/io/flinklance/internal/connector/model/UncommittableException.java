package io.flinklance.internal.connector.model;

import io.flinklance.LanceException;
import org.jspecify.annotations.Nullable;

/** The written files cannot be committed to this table, and trying again with the same ones would not help. */
public final class UncommittableException extends LanceException {
    private static final long serialVersionUID = 1L;

    public UncommittableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
