package io.flinklance.internal.store.s3;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectWriter;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.UploadPartRequest;

/** Writes a small object with one request, and a large one in parts, filling one part while another is sent. */
final class S3Writer implements ObjectWriter {
    static final int PART_BYTES = 8 << 20;
    private static final Logger LOG = LoggerFactory.getLogger(S3Writer.class);

    private final S3Connection s3;
    private final String key;
    private final Supplier<Optional<ObjectInfo>> stored;
    private final List<CompletableFuture<CompletedPart>> parts = new ArrayList<>();
    private byte[] buffer = new byte[0];
    private int buffered;
    private long size;
    private @Nullable String uploadId;

    S3Writer(S3Connection s3, String key, Supplier<Optional<ObjectInfo>> stored) {
        this.s3 = s3;
        this.key = key;
        this.stored = stored;
    }

    static PutObjectRequest.Builder putRequest(S3Connection s3, String key) {
        return PutObjectRequest.builder()
                .bucket(s3.bucket())
                .key(s3.objectKey(key))
                .serverSideEncryption(s3.settings().encryption())
                .ssekmsKeyId(s3.settings().kmsKeyId());
    }

    @Override
    public void write(ByteBuffer data) {
        while (data.hasRemaining()) {
            if (buffered == partBytes()) {
                sendPart();
            }
            int count = Math.min(data.remaining(), partBytes() - buffered);
            if (buffered + count > buffer.length) {
                int wanted = parts.isEmpty() ? 2 * (buffered + count) : Integer.MAX_VALUE;
                buffer = Arrays.copyOf(buffer, Math.min(wanted, partBytes()));
            }
            data.get(buffer, buffered, count);
            buffered += count;
            size += count;
        }
    }

    @Override
    public long finish() {
        if (uploadId == null) {
            RequestBody body = takeBuffer();
            s3.call("write", key, client -> client.putObject(putRequest(s3, key).build(), body));
        } else {
            sendPart();
            complete(parts.stream().map(S3Connection::await).toList());
            uploadId = null;
        }
        return size;
    }

    @Override
    public void close() {
        String unfinished = uploadId;
        uploadId = null;
        buffer = new byte[0];
        if (unfinished == null) {
            return;
        }
        // Closing often follows an interrupt, under which the SDK would send nothing.
        boolean interrupted = Thread.interrupted();
        try {
            parts.forEach(part -> part.handle((sent, failure) -> sent).join());
            s3.call(
                    "abort writing",
                    key,
                    client -> client.abortMultipartUpload(request ->
                            request.bucket(s3.bucket()).key(s3.objectKey(key)).uploadId(unfinished)));
        } catch (StorageException e) {
            LOG.warn("Parts of {} remain until a lifecycle rule of the bucket removes them", s3.describe(key), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Parts grow, since an upload may have only 10,000 of them. */
    private int partBytes() {
        return PART_BYTES * (1 + parts.size() / 1000);
    }

    private void sendPart() {
        if (uploadId == null) {
            uploadId = s3.call(
                            "write",
                            key,
                            client -> client.createMultipartUpload(request -> request.bucket(s3.bucket())
                                    .key(s3.objectKey(key))
                                    .serverSideEncryption(s3.settings().encryption())
                                    .ssekmsKeyId(s3.settings().kmsKeyId())))
                    .uploadId();
        } else {
            S3Connection.await(parts.get(parts.size() - 1));
        }
        UploadPartRequest request = UploadPartRequest.builder()
                .bucket(s3.bucket())
                .key(s3.objectKey(key))
                .uploadId(uploadId)
                .partNumber(parts.size() + 1)
                .build();
        RequestBody body = takeBuffer();
        parts.add(s3.inBackground(() -> CompletedPart.builder()
                .partNumber(request.partNumber())
                .eTag(s3.call("write", key, client -> client.uploadPart(request, body))
                        .eTag())
                .build()));
    }

    private void complete(List<CompletedPart> sent) {
        try {
            s3.call(
                    "write",
                    key,
                    client -> client.completeMultipartUpload(request -> request.bucket(s3.bucket())
                            .key(s3.objectKey(key))
                            .uploadId(uploadId)
                            .multipartUpload(upload -> upload.parts(sent))));
        } catch (StorageException e) {
            // After a lost reply, the repeated request finds the upload gone because it has become the object.
            if (!S3Connection.hasStatus(e, 404)
                    || stored.get().filter(info -> info.size() == size).isEmpty()) {
                throw e;
            }
        }
    }

    private RequestBody takeBuffer() {
        byte[] bytes = buffer;
        int length = buffered;
        buffer = new byte[0];
        buffered = 0;
        return RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(bytes, 0, length), length, "application/octet-stream");
    }
}
