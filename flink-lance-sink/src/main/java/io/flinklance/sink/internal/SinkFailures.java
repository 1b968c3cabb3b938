package io.flinklance.sink.internal;

import io.flinklance.CorruptDataException;
import io.flinklance.LanceException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.connector.model.UncommittableException;

/** Tells the failures that a restart may cure from those that it would only repeat. */
public final class SinkFailures {
    private SinkFailures() {}

    public static LanceException classify(LanceException failure, SinkSettings settings) {
        if (failure instanceof UncommittableException) {
            return new UnrecoverableException(String.valueOf(failure.getMessage()), failure.getCause());
        }
        boolean lasting = failure instanceof SchemaMismatchException
                || failure instanceof UnsupportedFeatureException
                || failure instanceof TableReplacedException
                || failure instanceof CorruptDataException;
        return lasting
                ? new UnrecoverableException(
                        "Cannot write to " + settings.table() + ". " + failure.getMessage(), failure)
                : failure;
    }
}
