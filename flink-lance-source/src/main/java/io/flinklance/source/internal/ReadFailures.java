package io.flinklance.source.internal;

import io.flinklance.LanceException;
import io.flinklance.StorageException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.arrow.NativeMemoryException;
import io.flinklance.internal.store.ObjectNotFoundException;

/** Tells the failures that a restart may cure from those that it would repeat. */
public final class ReadFailures {
    private ReadFailures() {}

    /** Other trouble with storage may pass, but an object that is gone stays gone. */
    public static boolean isTransient(Throwable failure) {
        return failure instanceof StorageException && !(failure instanceof ObjectNotFoundException);
    }

    public static RuntimeException forFlink(Throwable failure) {
        if (failure instanceof ObjectNotFoundException missing) {
            return new UnrecoverableException(
                    missing.location()
                            + " does not exist. If the version being read has expired, start again without state, and set"
                            + " 'scan.consumer-id' or keep versions for longer. Otherwise restore the file from a copy.",
                    failure);
        }
        // A restart may cure a lack of native memory, which other tasks of the process may have held.
        if (failure instanceof LanceException && !isTransient(failure) && !(failure instanceof NativeMemoryException)) {
            return UnrecoverableException.of(failure);
        }
        return failure instanceof RuntimeException unchecked
                ? unchecked
                : new LanceException(failure.toString(), failure);
    }
}
