package io.flinklance.source.internal.split;

import org.apache.flink.api.connector.source.SourceEvent;

/**
 * A reader sends this before it fails, and fails when the enumerator has sent it back as its last event to that reader.
 *
 * <p>If any event reaches a task that has just failed, Flink reports the lost event in place of the real cause, and
 * restarts a job that should have ended. One is usually on its way, since a reader asks for work just as it emits its
 * last rows. Events arrive in order, so none can follow this answer.
 *
 * <p>The end of the splits is a last event too, so a reader that has been sent it gets no other answer.
 */
public record ReaderFailing() implements SourceEvent {}
