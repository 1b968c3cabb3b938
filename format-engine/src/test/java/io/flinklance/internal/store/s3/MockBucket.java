package io.flinklance.internal.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.internal.store.s3.MockS3.Call;
import io.flinklance.internal.store.s3.MockS3.Reply;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** The objects of a {@link MockS3}, and the answers of a server without faults. */
public final class MockBucket {
    private static final String WRITE_ID = "x-amz-meta-write-id";

    private record Stored(byte[] bytes, String writeId, Instant time) {
        Stored(byte[] bytes, String writeId) {
            this(bytes, writeId, Instant.now().truncatedTo(ChronoUnit.SECONDS));
        }

        String tag() {
            return "\"" + Arrays.hashCode(bytes) + "\"";
        }
    }

    private record Unfinished(String writeId, Map<Integer, byte[]> parts) {}

    private final Map<String, Stored> objects = new TreeMap<>();
    private final Map<String, Unfinished> uploads = new HashMap<>();
    private UnaryOperator<List<String>> order = UnaryOperator.identity();
    private boolean sortsEachPage;

    public synchronized void put(String name, byte[] bytes) {
        objects.put(name, new Stored(bytes, "none"));
    }

    public synchronized List<String> names() {
        return List.copyOf(objects.keySet());
    }

    public synchronized int unfinishedUploads() {
        return uploads.size();
    }

    /** Rearranges the sorted names of each listing, before they are cut into pages. */
    public synchronized void listIn(UnaryOperator<List<String>> newOrder, boolean eachPageSorted) {
        order = newOrder;
        sortsEachPage = eachPageSorted;
    }

    synchronized Reply answer(Call call) throws IOException {
        String name = call.name();
        String writeId = call.headers.getOrDefault(WRITE_ID, "none");
        Unfinished upload = uploads.get(call.query.get("uploadId"));
        if (call.query.containsKey("uploadId") && upload == null) {
            return Reply.error(404, "NoSuchUpload");
        }
        switch (call.kind()) {
            case "LIST" -> {
                return list(call.query);
            }
            case "GET", "HEAD" -> {
                return read(objects.get(name), call.headers.get("range"));
            }
            case "PUT", "CREATE" -> {
                if (call.is("CREATE") && objects.containsKey(name)) {
                    return Reply.error(412, "PreconditionFailed");
                }
                objects.put(name, new Stored(call.body(), writeId));
            }
            case "START" -> {
                String id = UUID.randomUUID().toString();
                uploads.put(id, new Unfinished(writeId, new TreeMap<>()));
                return Reply.ok(tag("InitiateMultipartUploadResult", tag("UploadId", id)));
            }
            case "PART" -> {
                upload.parts().put(Integer.valueOf(call.query.get("partNumber")), call.body());
                return Reply.ok("").with("ETag", "part" + call.query.get("partNumber"));
            }
            case "END" -> {
                ByteArrayOutputStream whole = new ByteArrayOutputStream();
                for (String receipt : values(call, "ETag")) {
                    whole.write(upload.parts().get(Integer.valueOf(receipt.substring(4))));
                }
                uploads.remove(call.query.get("uploadId"));
                objects.put(name, new Stored(whole.toByteArray(), upload.writeId()));
                return Reply.ok(tag("CompleteMultipartUploadResult", tag("ETag", "whole")));
            }
            case "ABORT" -> uploads.remove(call.query.get("uploadId"));
            case "BATCH" -> {
                return deleteAllBut(call, "", "");
            }
            case "DELETE" -> objects.remove(name);
            default -> throw new IllegalArgumentException(call.kind());
        }
        return Reply.ok("");
    }

    /** Answers a batch of deletes with an error for one of its names. */
    public synchronized Reply deleteAllBut(Call call, String keptName, String code) throws IOException {
        StringBuilder xml = new StringBuilder();
        for (String name : values(call, "Key")) {
            if (name.equals(keptName)) {
                xml.append(tag("Error", key(name) + tag("Code", code)));
            } else {
                objects.remove(name);
                xml.append(tag("Deleted", key(name)));
            }
        }
        return Reply.ok(tag("DeleteResult", xml));
    }

    private static Reply read(Stored stored, String range) {
        if (stored == null) {
            return Reply.error(404, "NoSuchKey");
        }
        byte[] bytes = stored.bytes();
        Map<String, String> headers = Map.of(
                "ETag",
                stored.tag(),
                WRITE_ID,
                stored.writeId(),
                "Last-Modified",
                DateTimeFormatter.RFC_1123_DATE_TIME.format(stored.time().atOffset(ZoneOffset.UTC)));
        if (range == null) {
            return new Reply(200, headers, bytes);
        }
        String[] bounds = range.split("[=-]");
        int from = Integer.parseInt(bounds[1]);
        int to = Math.min(Integer.parseInt(bounds[2]) + 1, bytes.length);
        return from >= to
                ? Reply.error(416, "InvalidRange")
                : new Reply(206, headers, Arrays.copyOfRange(bytes, from, to))
                        .with("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + bytes.length);
    }

    private Reply list(Map<String, String> query) {
        String prefix = query.getOrDefault("prefix", "");
        List<String> names = order.apply(objects.keySet().stream()
                .filter(name -> name.startsWith(prefix) && name.compareTo(query.getOrDefault("start-after", "")) > 0)
                .map(name -> {
                    int slash = name.indexOf('/', prefix.length());
                    return slash < 0 ? name : name.substring(0, slash + 1);
                })
                .distinct()
                .toList());
        int from = Math.min(Integer.parseInt(query.getOrDefault("continuation-token", "0")), names.size());
        int to = Math.min(from + Integer.parseInt(query.get("max-keys")), names.size());
        List<String> page = names.subList(from, to);
        StringBuilder xml = new StringBuilder(tag("IsTruncated", to < names.size()));
        xml.append(to < names.size() ? tag("NextContinuationToken", to) : "");
        for (String name : sortsEachPage ? page.stream().sorted().toList() : page) {
            Stored stored = objects.get(name);
            xml.append(
                    stored == null
                            ? tag("CommonPrefixes", tag("Prefix", name))
                            : tag(
                                    "Contents",
                                    key(name)
                                            + tag("Size", stored.bytes().length)
                                            + tag("LastModified", stored.time())
                                            + tag("ETag", stored.tag())));
        }
        return Reply.ok(tag("ListBucketResult", xml));
    }

    private static List<String> values(Call call, String tag) throws IOException {
        return Pattern.compile(tag(tag, "([^<]*)"))
                .matcher(new String(call.body(), UTF_8))
                .results()
                .map(match -> match.group(1).replace("&amp;", "&"))
                .toList();
    }

    private static String key(String name) {
        return tag("Key", name.replace("&", "&amp;"));
    }

    private static String tag(String name, Object content) {
        return "<" + name + ">" + content + "</" + name + ">";
    }
}
