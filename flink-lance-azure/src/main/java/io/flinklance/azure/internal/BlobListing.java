package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.remote.Bucket.ListedPage;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Reads what Azure says about blobs. */
final class BlobListing {
    private BlobListing() {}

    static ListedPage parse(byte[] xml) {
        Element root = root(xml);
        if (!root.getTagName().equals("EnumerationResults")) {
            throw new RequestFailure(Reason.REFUSED, "the reply is no list of blobs. Check storage.endpoint.", null);
        }
        List<ObjectInfo> objects = new ArrayList<>();
        Set<String> directories = new LinkedHashSet<>();
        find(root, "Blobs", "BlobPrefix").forEach(prefix -> directories.add(name(prefix)));
        for (Element blob : find(root, "Blobs", "Blob")) {
            String name = name(blob);
            if (isDirectory(text(blob, "Properties", "ResourceType"), text(blob, "Metadata", "hdi_isfolder"))) {
                directories.add(name.endsWith("/") ? name : name + "/");
            } else {
                objects.add(info(
                        name,
                        text(blob, "Properties", "Content-Length"),
                        text(blob, "Properties", "Last-Modified"),
                        text(blob, "Properties", "Etag")));
            }
        }
        String marker = text(root, "NextMarker");
        return new ListedPage(objects, List.copyOf(directories), marker.isEmpty() ? null : marker);
    }

    /** A hierarchical account gives a type. In a flat one, Hadoop marks the empty blobs that stand for directories. */
    static boolean isDirectory(String resourceType, String folderMark) {
        return resourceType.equals("directory") || folderMark.equalsIgnoreCase("true");
    }

    /** An ETag has quotes in a header and none in a listing. */
    static ObjectInfo info(String name, String size, String modified, String eTag) {
        try {
            return new ObjectInfo(
                    name,
                    Long.parseLong(size),
                    DateTimeFormatter.RFC_1123_DATE_TIME.parse(modified, Instant::from),
                    size + "@" + eTag.replace("\"", ""));
        } catch (NumberFormatException | DateTimeParseException e) {
            throw new RequestFailure(Reason.PASSING, "the reply gives no size or time for " + name, e);
        }
    }

    private static Element root(byte[] xml) {
        try {
            DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            DocumentBuilder parser = factory.newDocumentBuilder();
            // Without a handler the parser prints its errors.
            parser.setErrorHandler(new DefaultHandler());
            return parser.parse(new ByteArrayInputStream(xml)).getDocumentElement();
        } catch (SAXException | IOException e) {
            throw new RequestFailure(Reason.UNREACHABLE, "the listing is cut short or garbled: " + e.getMessage(), e);
        } catch (ParserConfigurationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A name with characters that XML cannot hold comes encoded. */
    private static String name(Element entry) {
        String name = text(entry, "Name");
        boolean encoded = find(entry, "Name").stream()
                .anyMatch(tag -> tag.getAttribute("Encoded").equals("true"));
        return encoded ? URLDecoder.decode(name.replace("+", "%2B"), UTF_8) : name;
    }

    /** Returns the empty string for an element that is absent. */
    private static String text(Element from, String... path) {
        List<Element> found = find(from, path);
        return found.isEmpty() ? "" : found.get(0).getTextContent();
    }

    private static List<Element> find(Element from, String... path) {
        List<Element> found = List.of(from);
        for (String tag : path) {
            List<Element> children = new ArrayList<>();
            for (Element parent : found) {
                for (Node node = parent.getFirstChild(); node != null; node = node.getNextSibling()) {
                    if (node instanceof Element child && child.getTagName().equalsIgnoreCase(tag)) {
                        children.add(child);
                    }
                }
            }
            found = children;
        }
        return found;
    }
}
