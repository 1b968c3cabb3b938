package io.flinklance.sink.internal.modes;

import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.SinkMode;

/** Finds the implementation of {@code sink.mode}. */
public final class SinkModes {
    private SinkModes() {}

    /** @throws IllegalArgumentException if the settings do not suit the mode */
    public static SinkMode<?> of(SinkSettings settings) {
        try {
            return switch (settings.mode()) {
                case APPEND -> new AppendMode();
                case UPSERT -> new UpsertMode(settings);
                case FILL_COLUMNS -> new FillMode(settings);
            };
        } catch (RejectedRecordException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
