package io.flinklance.common.internal.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.ObjectStoreContract;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkStoreTest extends ObjectStoreContract {
    @TempDir
    Path directory;

    @Override
    protected ObjectStore newStore() {
        return ObjectStores.open("renaming:" + directory, Map.of("atomic_rename", "true"));
    }

    @Test
    void aFileSystemNotKnownToRenameAtomicallyIsOnlyRead() {
        store.put("k", new byte[] {1});
        ObjectStore unvouched = ObjectStores.open(store.uri(), Map.of());

        assertThat(unvouched.get("k")).containsExactly(1);
        assertThatThrownBy(() -> unvouched.putIfAbsent("new", new byte[1]))
                .hasMessageContaining("storage.atomic_rename");
    }

    @Test
    void aRenameThatReplacesIsDetected() {
        ObjectStore replacing = new FlinkStore(
                FileSystem.getLocalFileSystem(), new org.apache.flink.core.fs.Path(directory.toUri()), true);

        assertThatThrownBy(() -> replacing.putIfAbsent("k", new byte[1])).hasMessageContaining("rename replaces files");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aListingSurvivesAnEntryThatIsRemovedDuringIt() {
        List.of("d/gone", "d/kept").forEach(key -> store.put(key, new byte[1]));
        FileSystem racing = new LocalFileSystem() {
            @Override
            public FileStatus getFileStatus(org.apache.flink.core.fs.Path path) throws IOException {
                if (path.getName().equals("gone")) {
                    store.delete("d/gone");
                }
                return super.getFileStatus(path);
            }
        };

        try (ObjectStore listed = new FlinkStore(racing, new org.apache.flink.core.fs.Path(directory.toUri()), true)) {
            assertThat(listed.listNames("d")).containsExactly("kept");
        }
    }

    @Test
    void anUnknownSchemeNamesTheWayOut() {
        assertThatThrownBy(() -> ObjectStores.open("nowhere:/t", Map.of())).hasMessageContaining("Install its plugin");
    }

    @Test
    void aPasswordInThePathIsRefusedAndNotRepeated() {
        assertThatThrownBy(() -> ObjectStores.open("renaming://user:hunter2@host" + directory, Map.of()))
                .hasMessageContaining("may not hold a password")
                .hasMessageNotContaining("hunter2");
        for (String uri : List.of("renaming://container@account/t", "renaming://host:8020/user/a@b/t")) {
            assertThat(ObjectStores.open(uri, Map.of()).uri()).isEqualTo(uri);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"gs", "oss", "wasbs", "s3p"})
    void aRenameThatIsACopyCannotBeVouchedFor(String scheme) {
        store.put("k", new byte[] {1});
        FileSystem files = new RenamingFileSystem();
        try (ObjectStore copying =
                new FlinkStore(files, new org.apache.flink.core.fs.Path(scheme + ":" + directory), true)) {
            assertThat(copying.get("k")).containsExactly(1);
            assertThatThrownBy(() -> copying.putIfAbsent("new", new byte[1]))
                    .hasMessageContainingAll("storage.atomic_rename", "copy", "az:");
        }
    }
}
