package io.flinklance.internal.schema;

import io.flinklance.UnsupportedFeatureException;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/**
 * The type of one field. The types of a struct's, list's or map's children belong to the child fields. {@code
 * toString()} returns the logical type string that was parsed, so a type that is unknown here is stored unchanged.
 */
public sealed interface LanceType {
    /** Parses any text: one that names no supported type becomes {@link Unknown}. */
    static LanceType parse(String logicalType) {
        return TypeNames.parse(logicalType, 0);
    }

    /** Returns the type that stores an Arrow type without children, which is {@link Unknown} if Lance has none. */
    static LanceType of(ArrowType type) {
        return parse(TypeNames.nameOf(type));
    }

    /** Returns the Arrow type of the values: the decoded ones for a dictionary, and text for JSON. */
    ArrowType arrowType();

    /** Whether both types hold the same values in the same Arrow type, as a dictionary and its value type do. */
    default boolean hasSameValuesAs(LanceType other) {
        ArrowType values = scalarValues(this);
        return equals(other) || (values != null && values.equals(scalarValues(other)));
    }

    /** Whether a value of this type can become one of the target type without losing a digit. */
    default boolean widensTo(LanceType target) {
        ArrowType from = scalarValues(this);
        ArrowType to = scalarValues(target);
        return hasSameValuesAs(target) || (from != null && to != null && Widening.allows(from, to));
    }

    /** Whether the values are strings or byte strings, of any length. */
    default boolean isTextOrBinary() {
        ArrowType values = scalarValues(this);
        return values != null
                && switch (values.getTypeID()) {
                    case Utf8, LargeUtf8, Binary, LargeBinary, FixedSizeBinary -> true;
                    default -> false;
                };
    }

    private static @Nullable ArrowType scalarValues(LanceType type) {
        LanceType values = type instanceof Dictionary dictionary ? dictionary.value() : type;
        return values instanceof Scalar scalar ? scalar.arrowType() : null;
    }

    /** A type without parts, such as a number, a string or a timestamp. */
    record Scalar(String name, ArrowType arrowType) implements LanceType {
        public static final Scalar JSON = new Scalar("json", ArrowType.Utf8.INSTANCE);
        public static final Scalar BFLOAT16 = new Scalar("lance.bfloat16", new ArrowType.FixedSizeBinary(2));

        @Override
        public String toString() {
            return name;
        }
    }

    record Struct() implements LanceType {
        @Override
        public ArrowType arrowType() {
            return ArrowType.Struct.INSTANCE;
        }

        @Override
        public String toString() {
            return "struct";
        }
    }

    record MapOf() implements LanceType {
        @Override
        public ArrowType arrowType() {
            return new ArrowType.Map(false);
        }

        @Override
        public String toString() {
            return "map";
        }
    }

    /** A list of variable length, whose offsets have 64 bits if it is large. */
    record ListOf(boolean large, boolean ofStructs) implements LanceType {
        @Override
        public ArrowType arrowType() {
            return large ? ArrowType.LargeList.INSTANCE : ArrowType.List.INSTANCE;
        }

        @Override
        public String toString() {
            return (large ? "large_list" : "list") + (ofStructs ? ".struct" : "");
        }
    }

    /** A list of fixed size, such as an embedding. */
    record FixedList(LanceType item, int size) implements LanceType {
        @Override
        public ArrowType arrowType() {
            return new ArrowType.FixedSizeList(size);
        }

        @Override
        public String toString() {
            return "fixed_size_list:" + item + ":" + size;
        }
    }

    /** Values that Lance's own readers return as indices into a dictionary. */
    record Dictionary(LanceType value, ArrowType.Int index, boolean ordered) implements LanceType {
        @Override
        public ArrowType arrowType() {
            return value.arrowType();
        }

        @Override
        public String toString() {
            return "dict:" + value + ":" + of(index) + ":" + ordered;
        }
    }

    /** A type that is an error only once its values are read or written. */
    record Unknown(String text, boolean malformed) implements LanceType {
        @Override
        public ArrowType arrowType() {
            throw new UnsupportedFeatureException(
                    "the Lance type '" + text + "' is " + (malformed ? "malformed" : "not supported"));
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
