package io.flinklance.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.Schemas;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.IntervalUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

class LanceSchemaTest {
    private static final ArrowType INT = new ArrowType.Int(32, true);

    @Test
    void everySchemaThatLanceReportsSurvivesConversion() {
        for (Corpus.Case table : Corpus.cases("types-")) {
            Schema reported = ArrowFiles.schema(table.expectedFile(table.latestVersion()));
            ArrowAssert.assertSameSchema(LanceSchema.fromArrow(reported, 0).toArrow(), reported);
        }
    }

    @Test
    void idsAreDepthFirstAndVectorsHaveNoChild() {
        LanceSchema schema = LanceSchema.fromArrow(
                Schemas.parse("v fixed_size_list:float:4, l list<struct<a int8, b map<string, bool>>>, z string")
                        .toArrow(),
                10);

        assertThat(schema.requireField("v").allIds()).containsExactly(10);
        assertThat(schema.requireField("l").allIds()).containsExactly(11, 12, 13, 14, 15, 16, 17);
        assertThat(schema.requireField("l").logicalType()).isEqualTo("list.struct");
        assertThat(schema.fieldById(16).orElseThrow().name()).isEqualTo("key");
        assertThat(schema.maxFieldId()).isEqualTo(18);
    }

    @Test
    void dictionariesAreDecodedInThePlainForm() {
        LanceField field = Schemas.field("d list<dict:decimal:128:9:2:uint8:false>");

        assertThat(reported(field).getChildren().get(0).getDictionary().getIndexType())
                .isEqualTo(new ArrowType.Int(8, false));
        assertThat(field.toPlainArrow().getChildren().get(0))
                .isEqualTo(Field.nullable("item", new ArrowType.Decimal(9, 2, 128)));
    }

    @Test
    void anUnknownTypeFailsOnlyWhenUsed() {
        LanceSchema schema = Schemas.parse("id int32, novel quaternion:4, broken fixed_size_binary:-1");

        assertThat(schema.select(List.of("id")).toArrow().getFields()).hasSize(1);
        assertThatThrownBy(() -> reported(schema.requireField("novel")))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll("'novel'", "quaternion:4");
        assertThatThrownBy(() -> reported(schema.requireField("broken")))
                .hasMessageContainingAll("'broken'", "malformed");
    }

    @Test
    void namesThatLanceRefusesAreRefused() {
        assertRefused("a_b", Field.nullable("a.b", INT));
        assertRefused("backtick", Field.nullable("a`b", INT));
        assertRefused("empty name", Field.nullable("", INT));
        assertRefused("reserves", Field.nullable("_rowid", INT));
        assertRefused("'a' appears twice", Field.nullable("a", INT), Field.nullable("a", INT));
        assertRefused(
                "'s.a' appears twice",
                nested("s", ArrowType.Struct.INSTANCE, Field.nullable("a", INT), Field.nullable("a", INT)));
    }

    @Test
    void typesThatLanceCannotStoreAreRefused() {
        assertRefused("decoded values", reported(Schemas.field("d dict:date32:day:int8:false")));
        assertRefused("UTC", Field.nullable("t", new ArrowType.Timestamp(TimeUnit.SECOND, "+05:30")));
        assertRefused("'price'", Field.nullable("price", new ArrowType.Decimal(9, 2, 32)));
        assertRefused("'i'", Field.nullable("i", new ArrowType.Interval(IntervalUnit.DAY_TIME)));
        assertRefused(
                "fixed-size list of string",
                nested("v", new ArrowType.FixedSizeList(2), Field.nullable("item", ArrowType.Utf8.INSTANCE)));
    }

    @Test
    void limitsAreStatedWhenPassed() {
        Field deep = Field.nullable("leaf", INT);
        for (int level = 0; level < Limits.MAX_NESTING; level++) {
            deep = nested("s", ArrowType.Struct.INSTANCE, deep);
        }
        assertRefused(Limits.MAX_NESTING + " levels", deep);
        assertThat(LanceSchema.fromArrow(new Schema(deep.getChildren()), 0).maxFieldId())
                .isEqualTo(Limits.MAX_NESTING - 1);

        List<LanceField> many = IntStream.rangeClosed(0, Limits.MAX_FIELDS)
                .mapToObj(id -> LanceField.of(id, "c" + id, "int8", true))
                .toList();
        assertThatThrownBy(() -> new LanceSchema(many)).hasMessageContaining(Limits.MAX_FIELDS + " fields");
    }

    @Test
    void thePrimaryKeyKeepsItsOrderThroughArrow() {
        LanceSchema keyed =
                Schemas.parse("a int32 not null, b string not null, c bool").withPrimaryKey(List.of("b", "a"));

        assertThat(LanceSchema.fromArrow(keyed.toArrow(), 0).primaryKey())
                .extracting(LanceField::name)
                .containsExactly("b", "a");
        assertThatThrownBy(() -> keyed.withPrimaryKey(List.of("c"))).hasMessageContainingAll("'c'", "NOT NULL");
    }

    @Test
    void aMissingColumnSaysWhatThereIs() {
        LanceSchema schema = Schemas.parse("id int32, Name string");

        assertThatThrownBy(() -> schema.select(List.of("name")))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContaining("did you mean 'Name'");
        assertThatThrownBy(() -> schema.requireField("age")).hasMessageContaining("id, Name");
    }

    @Test
    void javaRowsRebuildTheirBatchAndDifferencesAreSeen() {
        try (BufferAllocator allocator = new RootAllocator()) {
            for (String name : List.of("basic", "floats", "integers", "maps", "nested-nulls", "temporal", "decimals")) {
                try (VectorSchemaRoot expected =
                                Corpus.get("types-" + name + "-2.2").expected(1, allocator);
                        VectorSchemaRoot rebuilt =
                                ArrowAssert.batch(allocator, expected.getSchema(), ArrowAssert.rows(expected))) {
                    ArrowAssert.assertSameRows(rebuilt, expected);
                }
            }
            try (VectorSchemaRoot zero = ArrowAssert.batch(allocator, Schemas.parse("x float"), new Object[] {0f})) {
                assertThatThrownBy(() -> ArrowAssert.assertSameRows(List.of(List.of(-0f)), zero))
                        .hasMessageContaining("row 0, column x");
            }
        }
    }

    private static Field reported(LanceField field) {
        return new LanceSchema(List.of(field)).toArrow().getFields().get(0);
    }

    private static Field nested(String name, ArrowType type, Field... children) {
        return new Field(name, FieldType.nullable(type), List.of(children));
    }

    private static void assertRefused(String reason, Field... fields) {
        assertThatThrownBy(() -> LanceSchema.fromArrow(new Schema(List.of(fields)), 0))
                .isInstanceOfAny(SchemaMismatchException.class, UnsupportedFeatureException.class)
                .hasMessageContaining(reason);
    }
}
