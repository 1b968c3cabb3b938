package io.flinklance.common.internal.types;

import static io.flinklance.testing.FlinkValues.rowType;
import static io.flinklance.testing.FlinkValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.testing.Schemas;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TypeFitTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            uint8                              | SMALLINT
            uint16                             | INT
            uint32                             | BIGINT
            uint64                             | DECIMAL(20, 0)
            halffloat                          | FLOAT
            decimal:256:38:2                   | DECIMAL(38, 2)
            decimal:128:5:-3                   | DECIMAL(8, 0)
            decimal:128:2:5                    | DECIMAL(5, 5)
            large_string not null              | STRING NOT NULL
            json                               | STRING
            null                               | STRING
            dict:int64:int8:false              | BIGINT
            date64:ms                          | DATE
            time32:s                           | TIME(0)
            time64:ns                          | BIGINT
            duration:s                         | BIGINT
            timestamp:ns:Asia/Tokyo            | TIMESTAMP_LTZ(9)
            timestamp:s:+08:00                 | TIMESTAMP_LTZ(0)
            fixed_size_list:halffloat:8        | ARRAY<FLOAT>
            fixed_size_list:lance.bfloat16:8   | ARRAY<FLOAT>
            large_list<int8 not null>          | ARRAY<TINYINT NOT NULL>
            map<string, uint8>                 | MAP<STRING NOT NULL, SMALLINT>
            """)
    void eachLanceTypeHasAFlinkTypeThatFitsBothWays(String lance, String flink) {
        LanceField column = Schemas.field("c " + lance);

        assertThat(FlinkTypes.toFlink(column)).isEqualTo(type(flink));
        TypeFit.checkWritable(column, type(flink));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            int32                       | BIGINT               | true  | false
            int64                       | INT                  | false | true
            int64                       | DOUBLE               | false | false
            int32                       | DOUBLE               | true  | false
            int32                       | STRING               | false | false
            int32                       | DATE                 | false | false
            uint32                      | INT                  | false | true
            uint64                      | BIGINT               | false | true
            float                       | DOUBLE               | true  | false
            double                      | FLOAT                | false | true
            double                      | BIGINT               | false | false
            decimal:128:10:2            | DECIMAL(12, 3)       | true  | false
            decimal:128:10:2            | DECIMAL(10, 3)       | false | false
            decimal:128:12:2            | INT                  | false | true
            decimal:128:10:2            | STRING               | false | false
            decimal:256:60:2            | DECIMAL(38, 2)       | false | true
            decimal:256:60:2            | STRING               | true  | true
            string                      | BYTES                | false | false
            fixed_size_binary:4         | BYTES                | true  | true
            fixed_size_binary:4         | BINARY(5)            | false | false
            binary                      | BINARY(5)            | false | true
            timestamp:us:-              | TIMESTAMP(3)         | false | true
            timestamp:ms:-              | TIMESTAMP(6)         | true  | false
            timestamp:ms:-              | TIMESTAMP_LTZ(3)     | false | false
            timestamp:ms:UTC            | TIMESTAMP(3)         | false | false
            time32:s                    | TIME(3)              | true  | false
            time64:us                   | TIME(3)              | true  | true
            duration:us                 | INT                  | false | false
            null                        | ARRAY<INT>           | true  | true
            list<int32>                 | INT                  | false | false
            fixed_size_list:float:3     | ARRAY<DOUBLE>        | true  | false
            map<int32, int64>           | MAP<INT, INT>        | false | true
            struct<a int32, b string>   | ROW<b STRING, a INT> | true  | true
            struct<a int8 not null, b bool> | ROW<b BOOLEAN>   | true  | false
            struct<a int32>             | ROW<a INT, z INT>    | false | false
            """)
    void onlyTypesThatLoseNothingFit(String lance, String flink, boolean readable, boolean writable) {
        LanceField column = Schemas.field("amount " + lance);
        LogicalType type = type(flink);

        assertFit(readable, () -> TypeFit.checkReadable(column, type), column, type);
        assertFit(writable, () -> TypeFit.checkWritable(column, type), column, type);
    }

    private static void assertFit(boolean fits, ThrowingCallable check, LanceField column, LogicalType type) {
        SchemaMismatchException error = catchThrowableOfType(SchemaMismatchException.class, check);
        if (fits) {
            assertThat(error).isNull();
        } else {
            assertThat(error).hasMessageContainingAll("'amount'", column.describeType(), type.asSummaryString());
        }
    }

    @Test
    void aNestedMisfitNamesTheFieldAndItsRightType() {
        assertThatThrownBy(() ->
                        TypeFit.checkReadable(Schemas.field("p list<struct<x int64>>"), type("ARRAY<ROW<x INT>>")))
                .hasMessageEndingWith("Declare 'p.item.x' as BIGINT, not INT.");
    }

    @Test
    void aColumnWithoutAFlinkTypeFailsOnlyWhenUsed() {
        LanceSchema table =
                Schemas.parse("id int32, huge decimal:256:76:0, s struct<ok bool, huge decimal:256:50:0>, odd novel");
        RowType listed = RowType.of(
                table.fields().stream().map(FlinkTypes::toFlinkOrPlaceholder).toArray(LogicalType[]::new),
                table.names().toArray(String[]::new));

        assertThat(listed.getFieldNames()).isEqualTo(table.names());
        TypeFit.checkReadable(table.requireField("id"), listed.getTypeAt(0));
        TypeFit.checkReadable(table.requireField("s"), type("ROW<ok BOOLEAN>"));
        assertThatThrownBy(() -> TypeFit.checkReadable(table.requireField("huge"), listed.getTypeAt(1)))
                .hasMessageContainingAll("'huge'", "decimal:256:76:0", "STRING");
        assertThatThrownBy(() -> FlinkTypes.toFlink(table.requireField("s"))).hasMessageContaining("'s.huge'");
        assertThatThrownBy(() -> TypeFit.checkReadable(table.requireField("odd"), listed.getTypeAt(3)))
                .hasMessageContainingAll("'odd'", "novel");
    }

    @Test
    void blobsAreReadAsDescriptorsAndWrittenAsBytes() {
        LanceField blob = Schemas.field("b large_binary").withMetadata(LanceField.BLOB, "true");

        assertThat(FlinkTypes.toFlink(blob)).isEqualTo(type("ROW<`position` DECIMAL(20, 0), size DECIMAL(20, 0)>"));
        TypeFit.checkWritable(blob, type("BYTES"));
    }

    @Test
    void aProjectionKeepsOnlyDeclaredChildren() {
        LanceField column = Schemas.field("p list<struct<a int8, b struct<x bool, y bool>, c int8>>");

        assertThat(TypeFit.project(column, type("ARRAY<ROW<c INT, b ROW<y BOOLEAN>>>"))
                        .describeType())
                .isEqualTo("list<struct<b: struct<y: bool>, c: int8>>");
    }

    @Test
    void vectorSizesApplyAtAnyDepthAndAreChecked() {
        RowType type = rowType("id INT, v ARRAY<FLOAT>, s ROW<w ARRAY<TINYINT>>, tags ARRAY<STRING>");
        Map<String, Integer> sizes = Map.of("v", 3, "s.w", 2);
        LanceSchema schema = FlinkTypes.toLance(type, sizes);

        assertThat(FlinkTypes.vectorSizes(schema)).isEqualTo(sizes);
        TypeFit.checkVectorSizes(schema, Map.of("v", 3, "later", 9));
        assertThatThrownBy(() -> TypeFit.checkVectorSizes(schema, Map.of("v", 4)))
                .hasMessageContainingAll("v.arrow.fixed-size-list.size", "is 4", "length 3");
        assertThatThrownBy(() -> TypeFit.checkVectorSizes(schema, Map.of("tags", 4)))
                .hasMessageContaining("list<string>");
        assertThatThrownBy(() -> FlinkTypes.toLance(type, Map.of("vv", 3)))
                .hasMessageContainingAll("'vv.", "not exist");
        assertThatThrownBy(() -> FlinkTypes.toLance(type, Map.of("id", 3))).hasMessageContainingAll("'id'", "ARRAY");
        assertThatThrownBy(() -> FlinkTypes.toLance(type, Map.of("v", 0))).hasMessageContainingAll("'v.", "not 0");
        assertThatThrownBy(() -> FlinkTypes.toLance(type, Map.of("tags", 2)))
                .hasMessageContainingAll("'tags'", "string");
    }

    @Test
    void flinkTypesAndNamesThatLanceCannotHoldAreRefused() {
        assertThatThrownBy(() -> FlinkTypes.toLance(rowType("s ROW<t TIMESTAMP(3) WITH TIME ZONE>"), Map.of()))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll("'s.t'", "TIMESTAMP_LTZ");
        assertThatThrownBy(() -> FlinkTypes.toLance(rowType("`a.b` INT"), Map.of()))
                .hasMessageContaining("dot");
    }
}
