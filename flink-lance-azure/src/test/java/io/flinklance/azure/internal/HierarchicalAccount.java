package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.azure.internal.MockServer.Answer;
import io.flinklance.azure.internal.MockServer.Call;
import java.io.ByteArrayOutputStream;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * One container of an account with a hierarchical namespace, which Azurite cannot be. A write makes the directories
 * above it, and they stay until each is deleted.
 */
final class HierarchicalAccount {
    private static final Pattern BLOCK = Pattern.compile("<Latest>(.*?)</Latest>");

    private record Entry(boolean directory, byte[] data, String writeId, int serial, String modified) {}

    private final NavigableMap<String, Entry> entries = new TreeMap<>();
    private final Map<String, byte[]> blocks = new HashMap<>();
    private int writes;

    synchronized List<String> names() {
        return List.copyOf(entries.keySet());
    }

    synchronized Answer answer(Call call, byte[] body) {
        String name = call.uri.getPath().replaceFirst("^/lake/?", "");
        Entry entry = entries.get(name);
        if (name.isEmpty()) {
            return list(call.query);
        }
        if (call.method.equals("PUT")) {
            return entry != null && call.headers.containsKey("if-none-match")
                    ? Answer.error(409, "BlobAlreadyExists")
                    : put(call, name, body);
        }
        if (entry == null) {
            return Answer.error(404, "BlobNotFound");
        }
        if (!call.method.equals("DELETE")) {
            return read(entry, call.headers.get("x-ms-range"));
        }
        if (entries.keySet().stream().anyMatch(other -> other.startsWith(name + "/"))) {
            return Answer.error(409, "DirectoryIsNotEmpty");
        }
        entries.remove(name);
        return new Answer(202, Map.of(), new byte[0]);
    }

    private Answer put(Call call, String name, byte[] body) {
        switch (call.query.getOrDefault("comp", "")) {
            case "block" -> blocks.put(call.query.get("blockid"), body);
            case "blocklist" -> {
                ByteArrayOutputStream whole = new ByteArrayOutputStream();
                BLOCK.matcher(new String(body, UTF_8))
                        .results()
                        .forEach(id -> whole.writeBytes(blocks.get(id.group(1))));
                store(name, whole.toByteArray(), call);
            }
            default -> store(name, body, call);
        }
        return new Answer(201, Map.of(), new byte[0]);
    }

    private void store(String name, byte[] data, Call call) {
        String now = DateTimeFormatter.RFC_1123_DATE_TIME.format(OffsetDateTime.now(ZoneOffset.UTC));
        entries.put(name, new Entry(false, data, call.headers.getOrDefault("x-ms-meta-writeid", ""), ++writes, now));
        for (int slash = name.indexOf('/'); slash > 0; slash = name.indexOf('/', slash + 1)) {
            entries.putIfAbsent(name.substring(0, slash), new Entry(true, new byte[0], "", 0, now));
        }
    }

    private static Answer read(Entry entry, String range) {
        Map<String, String> headers = Map.of(
                "Last-Modified",
                entry.modified(),
                "ETag",
                "\"0x" + entry.serial() + "\"",
                "x-ms-resource-type",
                entry.directory() ? "directory" : "file",
                "x-ms-meta-writeid",
                entry.writeId());
        if (range == null) {
            return new Answer(200, headers, entry.data());
        }
        String[] bounds = range.replace("bytes=", "").split("-");
        int from = Integer.parseInt(bounds[0]);
        int to = Math.min(Integer.parseInt(bounds[1]) + 1, entry.data().length);
        return from >= to
                ? Answer.error(416, "InvalidRange")
                : new Answer(206, headers, Arrays.copyOfRange(entry.data(), from, to));
    }

    private Answer list(Map<String, String> query) {
        String prefix = query.getOrDefault("prefix", "");
        List<String> names = entries.tailMap(query.getOrDefault("marker", "")).keySet().stream()
                .filter(name -> name.startsWith(prefix) && name.indexOf('/', prefix.length()) < 0)
                .toList();
        int count = Math.min(names.size(), Integer.parseInt(query.get("maxresults")));
        StringBuilder xml = new StringBuilder("\uFEFF<?xml version=\"1.0\"?><EnumerationResults><Blobs>");
        for (String name : names.subList(0, count)) {
            Entry entry = entries.get(name);
            xml.append(
                    entry.directory()
                            ? "<BlobPrefix><Name>" + escape(name) + "/</Name></BlobPrefix>"
                            : "<Blob><Name>" + escape(name) + "</Name><Properties><Last-Modified>" + entry.modified()
                                    + "</Last-Modified><Etag>0x" + entry.serial() + "</Etag><Content-Length>"
                                    + entry.data().length
                                    + "</Content-Length><ResourceType>file</ResourceType></Properties></Blob>");
        }
        xml.append("</Blobs><NextMarker>" + (count < names.size() ? escape(names.get(count)) : "")
                + "</NextMarker></EnumerationResults>");
        return new Answer(200, Map.of(), xml.toString().getBytes(UTF_8));
    }

    private static String escape(String name) {
        return name.replace("&", "&amp;").replace("<", "&lt;");
    }
}
