package io.flinklance.sql.internal.retract;

import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * Runs one of Flink's operators unchanged, but hands its retractions to a guard. The wrapper is a proxy because an
 * operator's interfaces differ between Flink releases.
 */
final class GuardedOperatorFactory extends SimpleOperatorFactory<RowData> {
    private static final long serialVersionUID = 1L;

    /** An operator in its task, with the key of the record at hand as its current one. */
    record RunningOperator(
            OneInputStreamOperator<RowData, RowData> operator, SeenRows seen, StreamOperatorParameters<RowData> task) {
        void delete(StreamRecord<RowData> retraction) {
            retraction.getValue().setRowKind(RowKind.DELETE);
            task.getOutput().collect(retraction);
        }
    }

    /** Takes a retraction in place of the operator. */
    interface Guard extends Serializable {
        /** The factory calls this while the task still has the configuration of its chain. */
        default void open(StreamOperatorParameters<RowData> task) {}

        void retract(StreamRecord<RowData> retraction, RunningOperator running) throws Exception;
    }

    private final Guard guard;

    /** @throws ReflectiveOperationException if the operator's state cannot be reached */
    GuardedOperatorFactory(StreamOperator<RowData> operator, Guard guard) throws ReflectiveOperationException {
        super(operator);
        this.guard = guard;
        SeenRows unused = new SeenRows(operator);
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T extends StreamOperator<RowData>> T createStreamOperator(StreamOperatorParameters<RowData> task) {
        OneInputStreamOperator<RowData, RowData> operator = super.createStreamOperator(task);
        guard.open(task);
        RunningOperator running;
        try {
            running = new RunningOperator(operator, new SeenRows(operator), task);
        } catch (ReflectiveOperationException e) {
            throw new FlinkRuntimeException("The cluster runs another Flink release than the client", e);
        }
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (method.getName().equals("processElement") && isRetraction((StreamRecord<RowData>) arguments[0])) {
                guard.retract((StreamRecord<RowData>) arguments[0], running);
                return null;
            }
            try {
                return method.invoke(operator, arguments);
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
        };
        Class<?>[] interfaces = Stream.<Class<?>>iterate(
                        operator.getClass(), type -> type != Object.class, Class::getSuperclass)
                .flatMap(type -> Stream.of(type.getInterfaces()))
                .distinct()
                .toArray(Class<?>[]::new);
        return (T) Proxy.newProxyInstance(operator.getClass().getClassLoader(), interfaces, handler);
    }

    private static boolean isRetraction(StreamRecord<RowData> record) {
        RowKind kind = record.getValue().getRowKind();
        return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    }
}
