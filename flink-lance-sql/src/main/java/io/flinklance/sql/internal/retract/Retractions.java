package io.flinklance.sql.internal.retract;

import io.flinklance.common.internal.TableRead;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

/** Finds the operators before a keyed sink that drop retractions, and exchanges them. */
public final class Retractions {
    private final RowType type;
    private final List<String> key;
    private final Set<Transformation<?>> visited = new HashSet<>();

    private Retractions(RowType type, List<String> key) {
        this.type = type;
        this.key = key;
    }

    /**
     * @param type the sink's columns
     * @throws ValidationException if deletions would be lost and this Flink release gives no way to keep them
     */
    public static void deliverTo(Transformation<?> sinkInput, RowType type, List<String> key) {
        Retractions retractions = new Retractions(type, key);
        PlannedOperator input = new PlannedOperator(sinkInput);
        try {
            retractions.guardLastKeyedOperator(input);
            retractions.keepKeyChanges(
                    input, key.stream().map(type.getFieldNames()::indexOf).toList());
        } catch (ReflectiveOperationException e) {
            throw new ValidationException(
                    "Flink has planned an operator that ignores the deletion of a row which an earlier job wrote, and"
                            + " this Flink release gives the Lance sink no way around it. Declare the key " + key
                            + " as the PRIMARY KEY of the input too, or set 'table.exec.sink.upsert-materialize' to"
                            + " 'none' if the changes of each key arrive in order.",
                    e);
        }
    }

    private void guardLastKeyedOperator(PlannedOperator input) throws ReflectiveOperationException {
        PlannedOperator step = input.beforeRowWise();
        if (step.kind().equals("SinkMaterializer")) {
            PlannedOperator before = step.input().beforeRowWise();
            guard(
                    step,
                    new MaterializerGuard(
                            type, key, before.transformation().getInputs().isEmpty()));
        } else if (step.kind().equals("ChangelogNormalize")) {
            guard(step, new NormalizerGuard(step.type(), type, key, computesBefore(input)));
        }
    }

    private static boolean computesBefore(PlannedOperator step) {
        return step.isRowWise() && (!step.keepsColumns() || computesBefore(step.input()));
    }

    private static void guard(PlannedOperator step, GuardedOperatorFactory.Guard guard)
            throws ReflectiveOperationException {
        if (!(step.factory() instanceof SimpleOperatorFactory)) {
            throw new ClassNotFoundException(step.factory().getClass().getName() + " is unknown");
        }
        step.replaceFactory(new GuardedOperatorFactory(step.operator(), guard));
    }

    /** @param sinkKey where this step's rows have the sink's key; empty unless they reach the sink with it unchanged */
    private void keepKeyChanges(PlannedOperator step, List<Integer> sinkKey) throws ReflectiveOperationException {
        if (!visited.add(step.transformation())) {
            return;
        }
        // A Lance source reports a changed key as a deletion by itself.
        if (step.kind().equals("DropUpdateBefore")
                && TableRead.upstreamOf(step.transformation()).isEmpty()) {
            step.replaceFactory(SimpleOperatorFactory.of(new KeyChanges(step.type(), sourceKey(step, sinkKey))));
        }
        List<Transformation<?>> inputs = step.transformation().getInputs();
        // The versions on the right of a temporal join are history, which a deletion at an old time would rewrite.
        for (Transformation<?> input : step.kind().equals("TemporalJoin") ? inputs.subList(0, 1) : inputs) {
            keepKeyChanges(new PlannedOperator(input), step.copiedFrom(sinkKey));
        }
    }

    /** The plan no longer tells a source's key, but its columns are among those that are NOT NULL. */
    private static List<String> sourceKey(PlannedOperator step, List<Integer> sinkKey) {
        List<String> key =
                sinkKey.stream().map(step.type().getFieldNames()::get).toList();
        List<String> notNull = step.type().getFields().stream()
                .filter(column -> !column.getType().isNullable())
                .map(RowType.RowField::getName)
                .toList();
        return !key.isEmpty() && notNull.containsAll(key) ? key : notNull;
    }
}
