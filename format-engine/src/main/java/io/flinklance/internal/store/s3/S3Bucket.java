package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.remote.Bucket;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import io.flinklance.internal.store.s3.S3Checksums.UploadChecksum;
import java.io.ByteArrayInputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Error;

/** The primitive requests in the protocol of S3. */
final class S3Bucket implements Bucket {
    private static final String WRITE_ID = "write-id";

    private final S3Client client;
    private final S3Settings settings;
    private final String bucket;
    private final S3Checksums checksums;

    S3Bucket(S3Client client, S3Settings settings, String bucket) {
        this.client = client;
        this.settings = settings;
        this.bucket = bucket;
        this.checksums = new S3Checksums(isExpress());
    }

    @Override
    public byte[] get(String name) {
        return download(name, null, (response, body) -> {
            Long length = response.contentLength();
            if (length != null) {
                byte[] data = new byte[Math.toIntExact(length)];
                if (body.readNBytes(data, 0, data.length) < data.length) {
                    throw S3Failures.incomplete("it is shorter than its Content-Length");
                }
                return data;
            }
            // Without a length, a reply that is cut short can look whole.
            byte[] data = body.readAllBytes();
            if (data.length != head(name).info().size()) {
                throw S3Failures.incomplete("it has no Content-Length, and not the size of the object");
            }
            return data;
        });
    }

    @Override
    public void read(String name, long position, ByteBuffer target) {
        String range = "bytes=" + position + "-" + (position + target.remaining() - 1);
        S3Transport.filling(position, target, () -> download(name, range, (response, body) -> response));
        if (target.hasRemaining()) {
            throw S3Failures.incomplete("it lacks " + target.remaining() + " bytes");
        }
    }

    @Override
    public Head head(String name) {
        HeadObjectResponse found =
                send(() -> client.headObject(request -> request.bucket(bucket).key(name)));
        return new Head(
                info(name, found.contentLength(), found.lastModified(), found.eTag()),
                found.metadata().get(WRITE_ID));
    }

    @Override
    public void put(String name, byte[] data, int length) {
        upload(
                data,
                length,
                (checksum, body) -> client.putObject(putRequest(name, checksum).build(), body));
    }

    @Override
    public void putIfAbsent(String name, byte[] data, String writeId) {
        upload(
                data,
                data.length,
                (checksum, body) -> client.putObject(
                        putRequest(name, checksum)
                                .ifNoneMatch("*")
                                .metadata(Map.of(WRITE_ID, writeId))
                                .build(),
                        body));
    }

    @Override
    public PartUpload startUpload(String name, String writeId) {
        String id = send(() -> client.createMultipartUpload(request -> request.bucket(bucket)
                        .key(name)
                        .metadata(Map.of(WRITE_ID, writeId))
                        .serverSideEncryption(settings.encryption())
                        .ssekmsKeyId(settings.kmsKeyId())))
                .uploadId();
        if (id == null) {
            throw S3Failures.incomplete("it names no upload");
        }
        return new PartUpload() {
            @Override
            public String putPart(int number, byte[] data, int length) {
                return upload(
                                data,
                                length,
                                (checksum, body) -> client.uploadPart(
                                        request -> request.bucket(bucket)
                                                .key(name)
                                                .uploadId(id)
                                                .partNumber(number)
                                                .contentMD5(checksum.md5())
                                                .checksumCRC32(checksum.crc32()),
                                        body))
                        .eTag();
            }

            @Override
            public void complete(List<String> receipts) {
                List<CompletedPart> parts = IntStream.range(0, receipts.size())
                        .mapToObj(i -> CompletedPart.builder()
                                .partNumber(i + 1)
                                .eTag(receipts.get(i))
                                .build())
                        .toList();
                String tag = send(() -> client.completeMultipartUpload(request -> request.bucket(bucket)
                                .key(name)
                                .uploadId(id)
                                .multipartUpload(upload -> upload.parts(parts))))
                        .eTag();
                // The status is sent before the outcome is known.
                if (tag == null) {
                    throw S3Failures.incomplete("it does not confirm the object");
                }
            }

            @Override
            public void abort() {
                // This often follows a cancellation, which must not wait long for a server that has stalled.
                send(() -> client.abortMultipartUpload(request -> request.bucket(bucket)
                        .key(name)
                        .uploadId(id)
                        .overrideConfiguration(override ->
                                override.apiCallTimeout(settings.limits().connectTimeout()))));
            }
        };
    }

    @Override
    public ListedPage list(String prefix, @Nullable String startAfter, @Nullable String continuation, int maxNames) {
        ListObjectsV2Response page = send(() -> client.listObjectsV2(request -> request.bucket(bucket)
                .prefix(prefix)
                .delimiter("/")
                .startAfter(startAfter)
                .maxKeys(maxNames)
                .continuationToken(continuation)));
        if (page.isTruncated() == null) {
            throw S3Failures.incomplete("it is no listing");
        }
        String next = page.nextContinuationToken();
        if (page.isTruncated() && (next == null || next.isEmpty())) {
            throw new RequestFailure(
                    Reason.REFUSED, "the server gives no way to the next page. It must support ListObjectsV2.", null);
        }
        return new ListedPage(
                page.contents().stream()
                        .map(object -> info(object.key(), object.size(), object.lastModified(), object.eTag()))
                        .toList(),
                page.commonPrefixes().stream().map(CommonPrefix::prefix).toList(),
                page.isTruncated() ? next : null);
    }

    @Override
    public boolean startsAfter() {
        return true;
    }

    @Override
    public boolean isKnownUnordered() {
        return isExpress();
    }

    /** These are the buckets of S3 Express One Zone and their access points. */
    private boolean isExpress() {
        return bucket.endsWith("--x-s3") || bucket.endsWith("--xa-s3");
    }

    @Override
    public void delete(String name) {
        try {
            client.deleteObject(request -> request.bucket(bucket).key(name));
        } catch (SdkException | UncheckedIOException e) {
            throw S3Failures.ofDelete(e, bucket);
        }
    }

    @Override
    public List<String> deleteBatch(List<String> names) {
        List<ObjectIdentifier> objects = names.stream()
                .map(name -> ObjectIdentifier.builder().key(name).build())
                .toList();
        // The reply is not asked to be quiet, since then an empty one would mean that all went well.
        DeleteObjectsResponse reply = send(() ->
                client.deleteObjects(request -> request.bucket(bucket).delete(delete -> delete.objects(objects))));
        Set<String> gone = new HashSet<>();
        reply.deleted().forEach(deleted -> gone.add(deleted.key()));
        reply.errors().stream()
                .filter(error -> "NoSuchKey".equals(error.code()))
                .map(S3Error::key)
                .forEach(gone::add);
        return names.stream().filter(name -> !gone.contains(name)).toList();
    }

    /** The tag leaves the time out, since a listing and a HEAD request can give times that are a second apart. */
    private static ObjectInfo info(String name, @Nullable Long size, @Nullable Instant modified, String eTag) {
        if (size == null || modified == null) {
            throw S3Failures.incomplete("it lacks the size or the time of an object");
        }
        return new ObjectInfo(name, size, modified, size + "@" + eTag);
    }

    private PutObjectRequest.Builder putRequest(String name, UploadChecksum checksum) {
        return PutObjectRequest.builder()
                .bucket(bucket)
                .key(name)
                .contentMD5(checksum.md5())
                .checksumCRC32(checksum.crc32())
                .serverSideEncryption(settings.encryption())
                .ssekmsKeyId(settings.kmsKeyId());
    }

    private <T> T upload(byte[] data, int length, BiFunction<UploadChecksum, RequestBody, T> request) {
        RequestBody body = RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(data, 0, length), length, "application/octet-stream");
        return checksums.send(
                data,
                length,
                checksum -> S3Transport.sending(
                        ByteBuffer.wrap(data, 0, length), () -> send(() -> request.apply(checksum, body))));
    }

    /** The SDK's form that returns a stream would start a static thread, which outlives the job. */
    private <T> T download(String name, @Nullable String range, ResponseTransformer<GetObjectResponse, T> reader) {
        return send(() ->
                client.getObject(request -> request.bucket(bucket).key(name).range(range), reader));
    }

    private <T> T send(Supplier<T> request) {
        try {
            return request.get();
        } catch (SdkException | UncheckedIOException e) {
            throw S3Failures.of(e, bucket);
        }
    }
}
