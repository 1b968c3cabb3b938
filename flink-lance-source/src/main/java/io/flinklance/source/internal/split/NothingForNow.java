package io.flinklance.source.internal.split;

import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Tells a reader that no work follows what it holds for now, so it may let its watermark out.
 *
 * @param idle the others need not wait for its watermark either
 */
public record NothingForNow(boolean idle) implements SourceEvent {}
