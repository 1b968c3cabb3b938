package io.flinklance.common.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableLocationTest {
    @Test
    void optionsTravelButSecretsAreNeverPrinted() throws Exception {
        TableLocation location = InstantiationUtil.clone(TableLocation.fromOptions(Map.of(
                "path", "s3://key:hunter2@bucket/t",
                "storage.secret_access_key", "hunter2",
                "storage.arrow.fixed-size-list.size", "3")));

        assertThat(location.storageOptions()).isEqualTo(Map.of("secret_access_key", "hunter2"));
        assertThat(location.toString()).contains("bucket/t").doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "hdfs://nn/user/a@b/t",
                "hdfs://nn:8020/user/a@b/t",
                "hdfs://ann@nn:8020/user/a@b/t",
                "hdfs://[::1]:8020/user/a@b/t",
                "hdfs://nn/10:30/a@b/t",
                "hdfs://nn/copy/of/s3://a:b@c",
                "alluxio://one:19998,two:19998/a@b/t",
                "abfs://container@account.dfs.core.windows.net/a:b@c/t",
                "s3://bucket/a:b@c/t",
                "/data/a:b@c/t"
            })
    void aPathWithoutAPasswordIsShownAsItIs(String path) {
        assertThat(new TableLocation(path, Map.of()).describe()).isEqualTo(path);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ann:hunter2",
                ":hunter2",
                "ann:1234",
                "ann:hun/ter2",
                "ann:hun@ter2",
                "ann:h/un@ter2",
                "ann@example.org:hunter2"
            })
    void aPasswordIsHiddenWholeAndRefused(String credentials) {
        TableLocation location = new TableLocation("renaming://" + credentials + "@nn:8020/user/a@b/t", Map.of());

        assertThat(location.describe()).isEqualTo("renaming://***@nn:8020/user/a@b/t");
        assertThatThrownBy(location::openStore).hasMessageContaining("may not hold a password");
    }

    @Test
    void theSignatureOfASasIsHidden() {
        assertThat(new TableLocation("az://lake/t?sv=1&sig=hunter2%3D&sp=r", Map.of()).describe())
                .isEqualTo("az://lake/t?sv=1&sig=***&sp=r");
    }

    @Test
    void anS3KeyIsNotTakenForAPort() {
        assertThat(new TableLocation("s3://key:12/ab@bucket/t", Map.of()).describe())
                .isEqualTo("s3://***@bucket/t");
    }

    @Test
    void aRelativePathIsFixedWhereTheJobIsBuilt() {
        assertThat(new TableLocation("data/t", Map.of()).path())
                .isEqualTo(Path.of("data/t").toAbsolutePath().toString());
        assertThat(new TableLocation("file:///t", Map.of()).path()).isEqualTo("file:///t");
        assertThatThrownBy(() -> TableLocation.fromOptions(Map.of())).hasMessageContaining("'path'");
    }

    @Test
    void vectorSizesAreParsedByColumn() {
        assertThat(CommonOptions.vectorSizes(Map.of("s.v.arrow.fixed-size-list.size", "8", "path", "p")))
                .isEqualTo(Map.of("s.v", 8));
        assertThatThrownBy(() -> CommonOptions.vectorSizes(Map.of("v.arrow.fixed-size-list.size", "big")))
                .hasMessageContainingAll("v.arrow.fixed-size-list.size", "'big'");
    }
}
