package io.flinklance.internal.store.remote;

import org.jspecify.annotations.Nullable;

/** One attempt at a request failed. Its message completes "Cannot read PATH: ", and holds no secret. */
public final class RequestFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What the failure means to the store. */
    public enum Reason {
        /** The object or the upload does not exist. A missing bucket is {@link #REFUSED}. */
        ABSENT,
        /** A conditional put found an object. */
        EXISTS,
        /** The object ends before the range does. */
        OUT_OF_RANGE,
        /** The server is busy or failed. */
        PASSING,
        /** No whole reply came, which is passing only if the server has answered before. */
        UNREACHABLE,
        /** The same request would fail again. */
        REFUSED
    }

    private final Reason reason;

    public RequestFailure(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    public static RequestFailure interrupted() {
        return new RequestFailure(Reason.REFUSED, "the thread was interrupted", new InterruptedException());
    }

    public Reason reason() {
        return reason;
    }

    /** Whether a store's exception goes back to a request that failed for this reason. */
    static boolean caused(RuntimeException failure, Reason reason) {
        return failure.getCause() instanceof RequestFailure cause && cause.reason == reason;
    }
}
