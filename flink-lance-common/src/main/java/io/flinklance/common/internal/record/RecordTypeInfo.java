package io.flinklance.common.internal.record;

import io.flinklance.common.LanceRecord;
import java.lang.reflect.Type;
import java.util.Map;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInfoFactory;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** The Flink type of {@link LanceRecord}. */
public final class RecordTypeInfo extends TypeInformation<LanceRecord> {
    private static final long serialVersionUID = 1L;

    private final RowType usualColumns;

    public RecordTypeInfo(RowType usualColumns) {
        this.usualColumns = usualColumns;
    }

    /** Lets Flink infer the type from a function's signature. */
    public static final class Factory extends TypeInfoFactory<LanceRecord> {
        @Override
        public TypeInformation<LanceRecord> createTypeInfo(Type type, Map<String, TypeInformation<?>> parameters) {
            return LanceRecord.typeInformation();
        }
    }

    @Override
    public TypeSerializer<LanceRecord> createSerializer(SerializerConfig config) {
        return new RecordSerializer(usualColumns);
    }

    @SuppressWarnings("MissingOverride") // This is abstract in Flink 1.20 and absent from Flink 2.
    public TypeSerializer<LanceRecord> createSerializer(ExecutionConfig config) {
        return new RecordSerializer(usualColumns);
    }

    @Override
    public boolean isBasicType() {
        return false;
    }

    @Override
    public boolean isTupleType() {
        return false;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public int getTotalFields() {
        return 1;
    }

    @Override
    public Class<LanceRecord> getTypeClass() {
        return LanceRecord.class;
    }

    @Override
    public boolean isKeyType() {
        return false;
    }

    @Override
    public boolean canEqual(Object other) {
        return other instanceof RecordTypeInfo;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RecordTypeInfo that && usualColumns.equals(that.usualColumns);
    }

    @Override
    public int hashCode() {
        return usualColumns.getFieldCount();
    }

    @Override
    public String toString() {
        return "LanceRecord";
    }
}
