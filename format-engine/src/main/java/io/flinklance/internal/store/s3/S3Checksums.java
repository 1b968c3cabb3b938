package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.function.Function;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/**
 * Gives each upload to one bucket the checksum that Object Lock demands. Every server knows MD5, but it costs about as
 * much as encoding the data. So a large body has a CRC32, unless the server has refused that and taken MD5 instead.
 */
final class S3Checksums {
    private static final int LARGE_BYTES = 256 << 10;

    /** The values of the two headers, of which at most one is set. */
    record UploadChecksum(@Nullable String md5, @Nullable String crc32) {}

    private final boolean needless;
    private volatile boolean needsMd5;

    /** @param needless as on S3 Express, which has no such lock and knows no MD5 */
    S3Checksums(boolean needless) {
        this.needless = needless;
    }

    <T> T send(byte[] data, int length, Function<UploadChecksum, T> upload) {
        if (needless) {
            return upload.apply(new UploadChecksum(null, null));
        }
        if (length < LARGE_BYTES || needsMd5) {
            return upload.apply(md5(data, length));
        }
        try {
            return upload.apply(crc32(data, length));
        } catch (RequestFailure failure) {
            if (!mayBeAboutTheChecksum(failure)) {
                throw failure;
            }
            T result = upload.apply(md5(data, length));
            needsMd5 = true;
            return result;
        }
    }

    /** Servers word that in many ways. */
    private static boolean mayBeAboutTheChecksum(RequestFailure failure) {
        return failure.reason() == Reason.REFUSED
                && failure.getCause() instanceof AwsServiceException answer
                && (answer.statusCode() == 400 || answer.statusCode() == 501);
    }

    private static UploadChecksum crc32(byte[] data, int length) {
        CRC32 crc = new CRC32();
        crc.update(data, 0, length);
        byte[] value =
                ByteBuffer.allocate(Integer.BYTES).putInt((int) crc.getValue()).array();
        return new UploadChecksum(null, Base64.getEncoder().encodeToString(value));
    }

    private static UploadChecksum md5(byte[] data, int length) {
        try {
            MessageDigest digest = MessageDigest.getInstance("MD5");
            digest.update(data, 0, length);
            return new UploadChecksum(Base64.getEncoder().encodeToString(digest.digest()), null);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
