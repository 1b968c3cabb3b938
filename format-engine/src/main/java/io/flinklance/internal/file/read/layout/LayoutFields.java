package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.ColumnCatalog.FieldColumns;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.vector.ListBuilder;
import io.flinklance.internal.file.read.vector.StructBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.schema.LanceField;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Plans the reading of a field in a file where only leaves and packed structs have columns. */
public final class LayoutFields {
    private final FieldColumns columns;
    private final List<RowReader> leaves = new ArrayList<>();
    private final Deque<VectorBuilder> path = new ArrayDeque<>();

    /** No column writes this many builders at the inner end of the path yet. */
    private int unwritten;

    private LayoutFields(FieldColumns columns) {
        this.columns = columns;
    }

    /** The field must have at least one column. */
    public static RowReader reader(LanceField field, VectorBuilder builder, FieldColumns columns) {
        LayoutFields plan = new LayoutFields(columns);
        plan.visit(field, builder);
        return new RowReader.SideBySide(plan.leaves);
    }

    private void visit(LanceField field, VectorBuilder builder) {
        path.push(builder);
        unwritten++;
        if (field.isBlob() || field.children().stream().noneMatch(columns::hasAny)) {
            check(columns.has(field) && !(builder instanceof ListBuilder), "its columns do not fit its type");
            if (builder instanceof StructBuilder struct
                    && !field.isBlob()
                    && !field.children().isEmpty()) {
                struct.setPackedOrder(columns.packedOrder(field));
            }
            leaves.add(
                    new LeafReader(columns.get(field), new LeafPath(List.copyOf(path), unwritten), field.isBlobV2()));
            unwritten = 0;
        } else {
            for (int i = 0; i < field.children().size(); i++) {
                LanceField child = field.children().get(i);
                if (columns.hasAny(child)) {
                    visit(child, builder.children().get(i));
                } else {
                    builder.as(StructBuilder.class)
                            .markUnstored(builder.children().get(i));
                }
            }
        }
        path.pop();
    }
}
