package io.flinklance.sql.internal.source;

import io.flinklance.internal.expr.RowPredicate;
import io.flinklance.internal.expr.RowPredicate.ColumnComparison;
import io.flinklance.internal.expr.RowPredicate.Relation;
import io.flinklance.source.internal.Projection;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * Turns the conditions that compare top-level columns with literals into {@link RowPredicate}s. A predicate keeps at
 * least the rows for which Flink finds the condition true, and Flink checks those again.
 */
public record FilterTranslator(Map<String, Projection.OutputField> columns) {
    public static final Map<FunctionDefinition, Relation> RELATIONS = Map.of(
            BuiltInFunctionDefinitions.EQUALS,
            Relation.EQUAL,
            BuiltInFunctionDefinitions.NOT_EQUALS,
            Relation.EQUAL.negated(),
            BuiltInFunctionDefinitions.LESS_THAN,
            Relation.LESS,
            BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL,
            Relation.LESS.negated(),
            BuiltInFunctionDefinitions.GREATER_THAN,
            Relation.GREATER,
            BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL,
            Relation.GREATER.negated());

    Optional<RowPredicate> translate(ResolvedExpression condition) {
        return translate(condition, false);
    }

    /** Negations go down to the comparisons, where a null fails either way, as it does in SQL. */
    private Optional<RowPredicate> translate(ResolvedExpression condition, boolean negated) {
        if (!(condition instanceof CallExpression call)) {
            return column(condition).map(flag -> new ColumnComparison(flag.column(), Relation.EQUAL, !negated));
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> operands = call.getResolvedChildren();
        if (function.equals(BuiltInFunctionDefinitions.NOT)) {
            return translate(operands.get(0), !negated);
        }
        boolean and = function.equals(BuiltInFunctionDefinitions.AND);
        if (and || function.equals(BuiltInFunctionDefinitions.OR)) {
            List<RowPredicate> parts = operands.stream()
                    .flatMap(operand -> translate(operand, negated).stream())
                    .toList();
            return parts.size() < operands.size()
                    ? Optional.empty()
                    : Optional.of(and != negated ? new RowPredicate.And(parts) : new RowPredicate.Or(parts));
        }
        boolean isNull = function.equals(BuiltInFunctionDefinitions.IS_NULL);
        if (isNull || function.equals(BuiltInFunctionDefinitions.IS_NOT_NULL)) {
            return column(operands.get(0)).map(column -> new RowPredicate.IsNull(column.column(), isNull != negated));
        }
        Relation written = RELATIONS.get(function);
        if (written == null) {
            return Optional.empty();
        }
        Relation relation = negated ? written.negated() : written;
        return compare(operands.get(0), relation, operands.get(1))
                .or(() -> compare(operands.get(1), relation.mirrored(), operands.get(0)));
    }

    private Optional<Projection.OutputField> column(ResolvedExpression expression) {
        return Optional.ofNullable(
                expression instanceof FieldReferenceExpression field ? columns.get(field.getName()) : null);
    }

    private Optional<RowPredicate> compare(ResolvedExpression left, Relation relation, ResolvedExpression right) {
        if (!(right instanceof ValueLiteralExpression literal) || literal.isNull()) {
            return Optional.empty();
        }
        return column(left)
                .flatMap(column -> comparable(column.type(), literal)
                        .map(value -> value instanceof Double bound
                                ? lenient(column.column(), relation, bound)
                                : new ColumnComparison(column.column(), relation, value)));
    }

    /**
     * Flink rounds a decimal literal twice, and orders NaN and the two zeros differently for different operand types, so
     * NaN and the values next to the literal are left to it.
     */
    private static RowPredicate lenient(String column, Relation relation, double bound) {
        double near = 4 * Math.ulp(bound);
        List<RowPredicate> parts = new ArrayList<>();
        if (Double.isFinite(bound) && !relation.less()) {
            // NaN passes this, since the predicate orders it last.
            parts.add(new ColumnComparison(column, Relation.LESS.negated(), bound - near));
        }
        if (Double.isFinite(bound) && !relation.greater()) {
            parts.add(new RowPredicate.Or(List.of(
                    new ColumnComparison(column, Relation.GREATER.negated(), bound + near),
                    new ColumnComparison(column, Relation.EQUAL, Double.NaN))));
        }
        return parts.isEmpty() ? new RowPredicate.IsNull(column, false) : new RowPredicate.And(parts);
    }

    /** Returns the literal as the predicate takes it, or nothing where Flink would convert one side first. */
    private static Optional<? extends Serializable> comparable(LogicalType column, ValueLiteralExpression literal) {
        LogicalType type = literal.getOutputDataType().getLogicalType();
        boolean sameType = type.is(column.getTypeRoot());
        return switch (column.getTypeRoot()) {
            case BOOLEAN -> sameType ? literal.getValueAs(Boolean.class) : Optional.empty();
            case TINYINT, SMALLINT, INTEGER, BIGINT ->
                type.is(LogicalTypeFamily.INTEGER_NUMERIC)
                        ? literal.getValueAs(Number.class).map(Number::longValue)
                        : Optional.empty();
            case DOUBLE ->
                sameType || type.is(LogicalTypeFamily.EXACT_NUMERIC)
                        ? literal.getValueAs(Number.class).map(Number::doubleValue)
                        : Optional.empty();
            case FLOAT ->
                literal.getValueAs(Number.class)
                        .map(Number::doubleValue)
                        .filter(value -> value == (float) (double) value);
            case DECIMAL ->
                type.is(LogicalTypeFamily.EXACT_NUMERIC) ? literal.getValueAs(BigDecimal.class) : Optional.empty();
            case VARCHAR ->
                type.is(LogicalTypeFamily.CHARACTER_STRING) ? literal.getValueAs(String.class) : Optional.empty();
            case DATE -> sameType ? literal.getValueAs(LocalDate.class) : Optional.empty();
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                sameType
                        ? literal.getValueAs(LocalDateTime.class).map(time -> time.toInstant(ZoneOffset.UTC))
                        : Optional.empty();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> sameType ? literal.getValueAs(Instant.class) : Optional.empty();
            default -> Optional.empty();
        };
    }
}
