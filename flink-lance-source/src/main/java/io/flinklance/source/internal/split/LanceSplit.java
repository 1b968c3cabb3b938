package io.flinklance.source.internal.split;

import io.flinklance.internal.connector.ChangeTask;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;

/** Holds tasks for one reader, which reads them in order. */
public record LanceSplit(String splitId, List<ChangeTask> tasks) implements SourceSplit {
    @Override
    public String toString() {
        return "split " + splitId + " of " + tasks.size() + " changes";
    }
}
