package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.flinklance.internal.store.http.HttpReply;
import io.flinklance.internal.store.remote.Bucket;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The primitive requests to one container. In an account with a hierarchical namespace, a directory answers as an empty
 * blob would; here it counts as no object.
 */
record BlobContainer(AzureClient client, String container) implements Bucket {
    private static final String WRITE_ID = "x-ms-meta-writeid";
    private static final Set<String> NOT_EMPTY = Set.of("DirectoryIsNotEmpty", "DirectoryNotEmpty");

    @Override
    public byte[] get(String name) {
        HttpReply reply = ofBlob(client.call(request("GET", name)));
        if (!reply.hasKnownEnd()) {
            throw new RequestFailure(Reason.PASSING, "the reply has no Content-Length, so it may be cut short", null);
        }
        return reply.body();
    }

    @Override
    public void read(String name, long position, ByteBuffer target) {
        ByteBuffer piece = target.slice();
        HttpReply reply = ofBlob(client.call(request("GET", name)
                .header("x-ms-range", "bytes=" + position + "-" + (position + piece.remaining() - 1))
                .into(piece)));
        reply.requireRange(position, piece.capacity(), piece.position());
        target.position(target.limit());
    }

    @Override
    public Head head(String name) {
        HttpReply reply = ofBlob(client.call(request("HEAD", name)));
        return new Head(
                BlobListing.info(
                        name, reply.header("content-length"), reply.header("last-modified"), reply.header("etag")),
                reply.headers().get(WRITE_ID));
    }

    private static HttpReply ofBlob(HttpReply reply) {
        if (BlobListing.isDirectory(reply.header("x-ms-resource-type"), reply.header("x-ms-meta-hdi_isfolder"))) {
            throw new RequestFailure(Reason.ABSENT, "it is a directory", null);
        }
        return reply;
    }

    @Override
    public void put(String name, byte[] data, int length) {
        client.call(wholeBlob(name, data, length));
    }

    @Override
    public void putIfAbsent(String name, byte[] data, String writeId) {
        client.call(
                wholeBlob(name, data, data.length).header("If-None-Match", "*").header(WRITE_ID, writeId));
    }

    private BlobRequest wholeBlob(String name, byte[] data, int length) {
        return request("PUT", name).header("x-ms-blob-type", "BlockBlob").sending(data, length);
    }

    @Override
    public PartUpload startUpload(String name, String writeId) {
        return new BlockUpload(this, name, writeId, UUID.randomUUID());
    }

    /** Azure keeps the blocks of all uploads of one name together, so each upload's ids have a part of their own. */
    private record BlockUpload(BlobContainer container, String name, String writeId, UUID upload)
            implements PartUpload {
        @Override
        public String putPart(int number, byte[] data, int length) {
            // The ids of one blob must be of one length.
            String id = Base64.getEncoder()
                    .encodeToString(String.format(Locale.ROOT, "%s-%05d", upload, number)
                            .getBytes(UTF_8));
            container.client.call(container
                    .request("PUT", name)
                    .parameter("comp", "block")
                    .parameter("blockid", id)
                    .sending(data, length));
            return id;
        }

        /** {@code Latest} also finds blocks that are committed, so the request can be repeated after a lost reply. */
        @Override
        public void complete(List<String> receipts) {
            byte[] list = receipts.stream()
                    .map(id -> "<Latest>" + id + "</Latest>")
                    .collect(joining("", "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>", "</BlockList>"))
                    .getBytes(UTF_8);
            container.client.call(container
                    .request("PUT", name)
                    .parameter("comp", "blocklist")
                    .header(WRITE_ID, writeId)
                    .sending(list, list.length));
        }

        /** Azure has no request for this. It shows such blocks to no reader, and removes them after a week. */
        @Override
        public void abort() {}
    }

    @Override
    public ListedPage list(String prefix, @Nullable String startAfter, @Nullable String continuation, int maxNames) {
        BlobRequest request = request("GET", "")
                .parameter("restype", "container")
                .parameter("comp", "list")
                .parameter("delimiter", "/")
                .parameter("include", "metadata")
                .parameter("maxresults", Integer.toString(maxNames));
        if (!prefix.isEmpty()) {
            request.parameter("prefix", prefix);
        }
        if (continuation != null) {
            request.parameter("marker", continuation);
        }
        return BlobListing.parse(client.call(request).body());
    }

    @Override
    public boolean startsAfter() {
        return false;
    }

    /** A directory that holds something stays, as it does on a store that has no directories. */
    @Override
    public void delete(String name) {
        BlobRequest request = request("DELETE", name);
        HttpReply reply = client.send(request);
        if (!NOT_EMPTY.contains(AzureClient.errorCode(reply))) {
            client.checked(request, reply);
        }
    }

    /** Azure bills and throttles each part of a batch as a request, so the store overlaps single deletes instead. */
    @Override
    public List<String> deleteBatch(List<String> names) {
        return names;
    }

    private BlobRequest request(String method, String name) {
        return new BlobRequest(method, container, name);
    }
}
