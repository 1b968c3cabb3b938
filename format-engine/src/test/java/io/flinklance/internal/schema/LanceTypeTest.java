package io.flinklance.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.UnsupportedFeatureException;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LanceTypeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "null",
                "bool",
                "uint64",
                "halffloat",
                "large_string",
                "date64:ms",
                "time32:ms",
                "time64:us",
                "duration:ns",
                "decimal:128:9:-2",
                "decimal:256:76:10",
                "fixed_size_binary:0",
                "timestamp:us:-",
                "timestamp:s:+05:30"
            })
    void aScalarIsTheSameFromItsTextAndFromArrow(String text) {
        LanceType type = LanceType.parse(text);

        assertThat(type).isInstanceOf(LanceType.Scalar.class).hasToString(text);
        assertThat(LanceType.of(type.arrowType())).isEqualTo(type);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "json",
                "struct",
                "map",
                "list",
                "list.struct",
                "large_list",
                "large_list.struct",
                "fixed_size_list:lance.bfloat16:8",
                "fixed_size_list:fixed_size_list:decimal:128:9:2:3:4",
                "fixed_size_list:novel:2",
                "dict:string:uint8:true",
                "dict:timestamp:us:UTC:int32:false"
            })
    void aKnownTypePrintsAsItWasParsed(String text) {
        assertThat(LanceType.parse(text))
                .isNotInstanceOf(LanceType.Unknown.class)
                .hasToString(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ":",
                "quaternion:4",
                "list_view",
                "list:3",
                "Int32",
                "decimal:64:9:2",
                "decimal:128:39:0",
                "decimal:128:x:0",
                "timestamp",
                "timestamp:days:-",
                "fixed_size_list:3",
                "fixed_size_list:float:-1",
                "fixed_size_list:float:08",
                "dict",
                "dict:string",
                "dict:string:float:false",
                "dict:string:int8:maybe",
                "dict:dict:string:int8:false:int8:false"
            })
    void anUnknownTypeSurvivesAndFitsOnlyItself(String text) {
        LanceType type = LanceType.parse(text);

        assertThat(type).isInstanceOf(LanceType.Unknown.class).hasToString(text);
        assertThat(type.widensTo(LanceType.parse(text))).isTrue();
        assertThat(type.widensTo(LanceType.parse("other"))).isFalse();
        assertThatThrownBy(type::arrowType)
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContaining("'" + text + "'");
    }

    @Test
    void partsMayHaveColonsOfTheirOwn() {
        LanceType decimal = LanceType.parse("decimal:128:9:2");

        assertThat(LanceType.parse("fixed_size_list:decimal:128:9:2:3")).isEqualTo(new LanceType.FixedList(decimal, 3));
        assertThat(LanceType.parse("dict:decimal:128:9:2:uint16:false"))
                .isEqualTo(new LanceType.Dictionary(decimal, new ArrowType.Int(16, false), false));
    }

    @Test
    void endlessNestingSurvivesWithoutOverflowingTheStack() {
        String text = "fixed_size_list:".repeat(20_000) + "float" + ":1".repeat(20_000);

        assertThat(LanceType.parse(text)).hasToString(text);
    }

    @ParameterizedTest
    @CsvSource({
        "int8, int16",
        "uint8, int16",
        "uint8, uint16",
        "uint32, int64",
        "int8, halffloat",
        "uint16, float",
        "int32, double",
        "halffloat, float",
        "float, double",
        "int8, decimal:128:3:0",
        "int16, decimal:128:5:0",
        "int32, decimal:128:12:2",
        "int64, decimal:128:19:0",
        "uint64, decimal:128:20:0",
        "decimal:128:9:2, decimal:256:10:3",
        "timestamp:ms:-, timestamp:us:-",
        "timestamp:s:UTC, timestamp:ns:Asia/Kolkata",
        "string, large_string",
        "binary, large_binary",
        "fixed_size_binary:4, binary",
        "dict:int8:int8:false, int64"
    })
    void wideningGoesOneWay(String narrow, String wide) {
        assertThat(LanceType.parse(narrow).widensTo(LanceType.parse(wide))).isTrue();
        assertThat(LanceType.parse(narrow).hasSameValuesAs(LanceType.parse(wide)))
                .isFalse();
        assertThat(LanceType.parse(wide).widensTo(LanceType.parse(narrow))).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "int8, uint64",
        "uint8, int8",
        "int16, halffloat",
        "int32, float",
        "int64, double",
        "int32, decimal:128:11:2",
        "uint64, decimal:128:19:0",
        "int8, decimal:128:9:-1",
        "decimal:128:9:2, decimal:128:9:3",
        "timestamp:us:-, timestamp:us:UTC",
        "string, binary",
        "bool, int8",
        "fixed_size_binary:4, fixed_size_binary:8",
        "fixed_size_list:float:2, fixed_size_list:double:2",
        "list, large_list",
        "struct, map"
    })
    void unrelatedTypesWidenNeitherWay(String one, String other) {
        assertThat(LanceType.parse(one).widensTo(LanceType.parse(other))).isFalse();
        assertThat(LanceType.parse(other).widensTo(LanceType.parse(one))).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"dict:string:int8:false, string", "dict:string:int8:false, dict:string:int32:false", "json, string"})
    void storageDoesNotChangeTheValues(String one, String other) {
        assertThat(LanceType.parse(one).hasSameValuesAs(LanceType.parse(other))).isTrue();
        assertThat(LanceType.parse(other).widensTo(LanceType.parse(one))).isTrue();
    }
}
