package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.OpaqueBytes;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A fragment's encoded row ids or row versions. Long ones of a revision 2 table are read only when they are needed. */
public final class RowSequence {
    public static final String EXTENSION = ".rows";

    /** For a shorter sequence, the entry would take much of what sharing saves. */
    private static final int MIN_SHARED_BYTES = 256;

    private static final Map<OpaqueBytes, WeakReference<OpaqueBytes>> IN_USE = new WeakHashMap<>();

    private final OpaqueBytes inline;
    /** This is empty for a sequence that is inline. */
    private final String key;
    /** This is null in a cached page, which outlives the handle that loaded it. */
    private final @Nullable PageSource reader;

    private record LoadedSequence(OpaqueBytes bytes) implements Cacheable {
        @Override
        public long heapBytes() {
            return bytes.size();
        }
    }

    private static final RowSequence EMPTY = new RowSequence(OpaqueBytes.EMPTY, "", null);

    private RowSequence(OpaqueBytes inline, String key, @Nullable PageSource reader) {
        this.inline = inline;
        this.key = key;
        this.reader = reader;
    }

    static RowSequence of(OpaqueBytes bytes) {
        return bytes.isEmpty() ? EMPTY : new RowSequence(shared(bytes), "", null);
    }

    /**
     * Returns the equal bytes that are in the heap already, if there are any. A version repeats nearly all sequences of
     * the one before, so they are held once however many manifests, transactions and handles have them.
     */
    private static OpaqueBytes shared(OpaqueBytes bytes) {
        if (bytes.size() < MIN_SHARED_BYTES) {
            return bytes;
        }
        synchronized (IN_USE) {
            WeakReference<OpaqueBytes> entry = IN_USE.get(bytes);
            OpaqueBytes known = entry == null ? null : entry.get();
            if (known != null) {
                return known;
            }
            IN_USE.put(bytes, new WeakReference<>(bytes));
            return bytes;
        }
    }

    /** Returns this sequence if the key is empty. */
    RowSequence orStoredAt(String storedKey) {
        return storedKey.isEmpty() ? this : new RowSequence(OpaqueBytes.EMPTY, storedKey, null);
    }

    RowSequence readBy(PageSource pages) {
        return key.isEmpty() ? this : new RowSequence(inline, key, pages);
    }

    RowSequence storedIfOver(int maxBytes, BiConsumer<String, byte[]> put) {
        if (inline.size() <= maxBytes) {
            return this;
        }
        String newKey = PageSource.newKey(EXTENSION);
        put.accept(newKey, FrameCodec.seal(inline.toByteArray()));
        return orStoredAt(newKey);
    }

    String key() {
        return key;
    }

    OpaqueBytes inline() {
        return inline;
    }

    OpaqueBytes bytes() {
        return key.isEmpty()
                ? inline
                : Objects.requireNonNull(reader)
                        .read(key, LoadedSequence.class, message -> new LoadedSequence(OpaqueBytes.wrap(message)))
                        .bytes();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RowSequence that && key.equals(that.key) && inline.equals(that.inline);
    }

    @Override
    public int hashCode() {
        return key.hashCode() ^ inline.hashCode();
    }
}
