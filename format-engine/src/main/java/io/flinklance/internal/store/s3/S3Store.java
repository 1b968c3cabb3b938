package io.flinklance.internal.store.s3;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.RandomAccessObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;

/** A directory of an S3 bucket. */
final class S3Store implements ObjectStore {
    private static final Logger LOG = LoggerFactory.getLogger(S3Store.class);
    private static final int MAX_PAGE_KEYS = 1000;
    private static final String WRITE_ID = "write-id";

    private final S3Location location;
    private final S3Connection s3;
    private final Overlap overlap;
    private boolean conditionProven;

    S3Store(String uri, Map<String, String> options, UnaryOperator<SdkHttpClient> transport) {
        location = S3Location.parse(uri);
        s3 = new S3Connection(location, new S3Settings(options), transport);
        overlap = Overlap.shared();
    }

    @Override
    public String uri() {
        return location.uri();
    }

    @Override
    public byte[] get(String key) {
        return S3Object.readAll(s3, Keys.checked(key, this));
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return describeObject(key).map(found -> info(key, found.contentLength(), found.lastModified(), found.eTag()));
    }

    /** The tag leaves the time out, since a listing and a HEAD request can give times that are a second apart. */
    private static ObjectInfo info(String key, long size, Instant modified, String eTag) {
        return new ObjectInfo(key, size, modified, size + "@" + eTag);
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        long size = sizeOf(key, knownSizeOrZero);
        return new S3Object(s3, Keys.checked(key, this), size);
    }

    @Override
    public void put(String key, byte[] data) {
        requireWritable();
        send(key, S3Writer.putRequest(s3, Keys.checked(key, this)), data);
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        requireConditionalWrites();
        return putOnce(Keys.checked(key, this), data);
    }

    @Override
    public ObjectWriter create(String key) {
        requireConditionalWrites();
        return new S3Writer(s3, Keys.checked(key, this), () -> head(key));
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        List<ObjectInfo> objects = new ArrayList<>();
        boolean inOrder = location.listsInOrder();
        fetch(dir, inOrder ? startAfterName : null, inOrder ? limit : Integer.MAX_VALUE, objects::add, name -> {});
        return objects.stream()
                .filter(object -> startAfterName == null || object.name().compareTo(startAfterName) > 0)
                .sorted(Comparator.comparing(ObjectInfo::key))
                .limit(limit)
                .toList();
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        fetch(dir, null, Integer.MAX_VALUE, action, name -> {});
    }

    @Override
    public List<String> listDirectories(String dir) {
        List<String> names = new ArrayList<>();
        fetch(dir, null, Integer.MAX_VALUE, object -> {}, names::add);
        return names.stream().sorted().toList();
    }

    @Override
    public boolean listsInOrderCheaply() {
        return location.listsInOrder();
    }

    @Override
    public Overlap overlap() {
        return overlap;
    }

    @Override
    public void delete(String key) {
        requireWritable();
        String objectKey = objectKey(key);
        if (!objectKey.isEmpty()) {
            s3.call(
                    "delete",
                    key,
                    client -> client.deleteObject(
                            request -> request.bucket(s3.bucket()).key(objectKey)));
        }
    }

    @Override
    public void deleteAll(List<String> keys) {
        for (int from = 0; from < keys.size(); from += 100) {
            S3Connection.await(s3.allInBackground(keys.subList(from, Math.min(from + 100, keys.size())).stream()
                    .<Runnable>map(key -> () -> delete(key))
                    .toList()));
        }
    }

    @Override
    public void close() {
        s3.close();
        overlap.close();
    }

    /**
     * A request whose reply is lost is sent again, and then finds the object that it made itself. So each write carries
     * an id, and after any failure the stored object's id says who won.
     */
    private boolean putOnce(String key, byte[] data) {
        String id = UUID.randomUUID().toString();
        try {
            send(key, S3Writer.putRequest(s3, key).ifNoneMatch("*").metadata(Map.of(WRITE_ID, id)), data);
            return true;
        } catch (StorageException e) {
            if (S3Connection.hasStatus(e, 501)) {
                throw lacksConditionalWrites("rejects");
            }
            return id.equals(describeObject(key).orElseThrow(() -> e).metadata().get(WRITE_ID));
        }
    }

    private void send(String key, PutObjectRequest.Builder request, byte[] data) {
        s3.call("write", key, client -> client.putObject(request.build(), RequestBody.fromBytes(data)));
    }

    private void requireWritable() {
        if (location.committedThroughDynamoDb()) {
            throw new UnsupportedFeatureException(
                    "Cannot write to " + uri() + " as an s3+ddb: table: writers that commit"
                            + " through DynamoDB would overwrite these commits. Move every writer to s3:, which is safe alone.");
        }
    }

    private synchronized void requireConditionalWrites() {
        requireWritable();
        if (conditionProven) {
            return;
        }
        String probe = Keys.TEMPORARY_PREFIX + UUID.randomUUID();
        putOnce(probe, new byte[1]);
        conditionProven = !putOnce(probe, new byte[1]);
        try {
            delete(probe);
        } catch (StorageException e) {
            LOG.warn("Could not remove {}; expiry will", describe(probe), e);
        }
        if (!conditionProven) {
            throw lacksConditionalWrites("ignores");
        }
    }

    private UnsupportedFeatureException lacksConditionalWrites(String verb) {
        return new UnsupportedFeatureException(
                "Cannot write to " + uri() + ": the server " + verb + " If-None-Match on a"
                        + " put, so two commits could overwrite each other. Use a server with conditional writes.");
    }

    private Optional<HeadObjectResponse> describeObject(String key) {
        String objectKey = objectKey(key);
        try {
            return Optional.of(s3.call(
                    "read",
                    key,
                    client -> client.headObject(
                            request -> request.bucket(s3.bucket()).key(objectKey))));
        } catch (ObjectNotFoundException absent) {
            return Optional.empty();
        }
    }

    private void fetch(
            String dir,
            @Nullable String startAfterName,
            int limit,
            Consumer<ObjectInfo> objects,
            Consumer<String> directories) {
        String directory = objectKey(dir);
        String prefix = directory.isEmpty() || directory.endsWith("/") ? directory : directory + "/";
        int count = 0;
        String continuation = null;
        while (count < limit) {
            ListObjectsV2Request request = ListObjectsV2Request.builder()
                    .bucket(s3.bucket())
                    .prefix(prefix)
                    .delimiter("/")
                    .startAfter(startAfterName == null ? null : prefix + startAfterName)
                    .maxKeys(Math.min(limit - count, MAX_PAGE_KEYS))
                    .continuationToken(continuation)
                    .build();
            ListObjectsV2Response page = s3.call("list", dir, client -> client.listObjectsV2(request));
            List<ObjectInfo> found = page.contents().stream()
                    // Some tools mark a directory with an empty object of its name.
                    .filter(object -> object.key().length() > prefix.length())
                    .map(object -> info(
                            Keys.join(dir, object.key().substring(prefix.length())),
                            object.size(),
                            object.lastModified(),
                            object.eTag()))
                    .toList();
            count += found.size();
            found.forEach(objects);
            page.commonPrefixes().stream()
                    .map(child -> child.prefix()
                            .substring(prefix.length(), child.prefix().length() - 1))
                    .filter(name -> !name.isEmpty())
                    .forEach(directories);
            if (!Boolean.TRUE.equals(page.isTruncated())) {
                break;
            }
            continuation = page.nextContinuationToken();
        }
    }

    private String objectKey(String key) {
        return s3.objectKey(Keys.checked(key, this));
    }
}
