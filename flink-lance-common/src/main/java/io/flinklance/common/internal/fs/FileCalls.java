package io.flinklance.common.internal.fs;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectNotFoundException;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Turns a file system's failures into a store's. */
final class FileCalls {
    private FileCalls() {}

    static <T> T call(String verb, Path path, SupplierWithException<T, IOException> call) {
        try {
            return call.get();
        } catch (FileNotFoundException e) {
            throw new ObjectNotFoundException(path.toString(), e);
        } catch (IOException e) {
            throw new StorageException("Cannot " + verb + " " + path + ": " + e, e);
        }
    }

    static void run(String verb, Path path, ThrowingRunnable<IOException> action) {
        call(verb, path, () -> {
            action.run();
            return true;
        });
    }
}
