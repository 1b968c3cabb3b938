package io.flinklance.benchmarks.peers;

import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.testing.Minio;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;

/** Gives Paimon the bucket through Flink's plugin for Hadoop's S3A, which it finds under {@code FLINK_PLUGINS_DIR}. */
final class PaimonOnS3 {
    private PaimonOnS3() {}

    static void install(Bucket bucket) {
        System.setProperty("aws.java.v1.disableDeprecationAnnouncement", "true");
        Configuration settings = Configuration.fromMap(Map.of(
                "s3.endpoint", bucket.endpoint(),
                "s3.endpoint.region", Bucket.REGION,
                "s3.path.style.access", "true",
                "s3.access.key", Minio.USER,
                "s3.secret.key", Minio.SECRET,
                "s3.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
                "s3.connection.maximum", "1000",
                // The next two spare it a delete after each file, and a copy of each file on disk.
                "s3.directory.marker.retention", "keep",
                "s3.fast.upload.buffer", "array"));
        FileSystem.initialize(settings, PluginUtils.createPluginManagerFromRootFolder(settings));
    }
}
