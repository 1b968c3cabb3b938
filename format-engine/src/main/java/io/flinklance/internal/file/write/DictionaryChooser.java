package io.flinklance.internal.file.write;

import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.schema.FileVersion;
import org.jspecify.annotations.Nullable;

/** Decides whether the pages of one column get a dictionary, and prepares it for the file. */
final class DictionaryChooser {
    private static final int MIN_VALUES = 100;
    private static final int MAX_ITEMS = 100_000;

    /** After a failed attempt, this many values go by before the next, so small pages do not each pay for one. */
    private static final int VALUES_BETWEEN_ATTEMPTS = 1 << 17;

    private final ColumnSettings settings;
    private final FileVersion version;
    private final Workspace workspace;
    private long valuesToSkip;

    DictionaryChooser(ColumnSettings settings, FileVersion version, Workspace workspace) {
        this.settings = settings;
        this.version = version;
        this.workspace = workspace;
    }

    /** A dictionary, if it beats the size that the values have without one. */
    @Nullable
    Dictionary ifSmaller(Values values, boolean @Nullable [] nulls, long bytesWithout) {
        if (values.count() < MIN_VALUES || settings.uncompressed() || !applies(values)) {
            return null;
        }
        if (valuesToSkip > 0) {
            valuesToSkip -= values.count();
            return null;
        }
        long allowed = (long) (bytesWithout * settings.dictionarySizeRatio());
        int maxItems = Math.min(MAX_ITEMS, values.count() / settings.dictionaryDivisor());
        Dictionary dictionary = new Dictionary(values, workspace.indices(Integer.SIZE));
        if (dictionary.build(values, nulls, maxItems, Math.min(allowed, settings.dictionaryMaxBytes()), true)) {
            FixedValues indices = dictionary.indices();
            long indexBytes = new CodecChooser(settings, version, workspace)
                    .lightweight(indices)
                    .bytes();
            if (indexBytes + dictionary.items().sizeBytes() < allowed) {

                return dictionary;
            }
        }
        valuesToSkip = VALUES_BETWEEN_ATTEMPTS - (long) values.count();
        return null;
    }

    private boolean applies(Values values) {
        if (values instanceof FixedValues fixed) {
            int bits = fixed.shape().itemBits();
            return fixed.shape().isScalar() && (bits == 128 || (bits == Long.SIZE && version == FileVersion.V2_2));
        }
        return true;
    }

    MiniBlockPage.Items items(Dictionary dictionary) {
        Values items = dictionary.items();
        if (items.count() == 0) {
            items.appendNulls(1);
        }
        Encoding plain = Descriptions.plain(items);
        Bytes block = dictionary.itemBlock();
        Compression compression = settings.dictionaryCompression();
        if (compression != null && version == FileVersion.V2_2) {
            Bytes compressed = new Bytes();
            workspace.compressor.compress(compression, block.array(), 0, block.size(), compressed);
            if (compressed.size() < block.size()) {
                return new MiniBlockPage.Items(Descriptions.compressed(compression, plain), items.count(), compressed);
            }
        }
        return new MiniBlockPage.Items(plain, items.count(), block);
    }
}
