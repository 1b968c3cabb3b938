package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request to a container or a blob, before it is signed. */
final class BlobRequest {
    final String method;
    final String container;
    final Map<String, String> headers = new LinkedHashMap<>();
    private final String name;
    private final Map<String, String> query = new LinkedHashMap<>();

    @Nullable
    ByteBuffer body;

    @Nullable
    ByteBuffer target;

    /** @param name is empty for the container itself */
    BlobRequest(String method, String container, String name) {
        this.method = method;
        this.container = container;
        this.name = name;
    }

    BlobRequest parameter(String key, String value) {
        query.put(key, value);
        return this;
    }

    BlobRequest header(String key, String value) {
        headers.put(key, value);
        return this;
    }

    BlobRequest sending(byte[] data, int length) {
        body = ByteBuffer.wrap(data, 0, length);
        return this;
    }

    /** Has the body of a successful reply go into the buffer. */
    BlobRequest into(ByteBuffer buffer) {
        target = buffer;
        return this;
    }

    String url(String endpoint) {
        return endpoint + "/" + container
                + (name.isEmpty() ? "" : "/" + encode(name).replace("%2F", "/"))
                + (query.isEmpty() ? "" : "?" + encodeQuery(query));
    }

    static String encodeQuery(Map<String, String> fields) {
        return fields.entrySet().stream()
                .map(field -> field.getKey() + "=" + encode(field.getValue()))
                .collect(joining("&"));
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
