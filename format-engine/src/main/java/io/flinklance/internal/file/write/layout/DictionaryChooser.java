package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.file.write.encoding.CodecChooser;
import io.flinklance.internal.file.write.encoding.Descriptions;
import io.flinklance.internal.file.write.encoding.PageDictionary;
import io.flinklance.internal.file.write.encoding.Workspace;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.ColumnSettings;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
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

    /** Returns a dictionary, if it beats the size that the values have without one. */
    @Nullable
    PageDictionary ifSmaller(ValueBuffer values, boolean @Nullable [] nulls, long bytesWithout) {
        if (values.count() < MIN_VALUES || settings.uncompressed() || !applies(values)) {
            return null;
        }
        if (valuesToSkip > 0) {
            valuesToSkip -= values.count();
            return null;
        }
        long allowed = (long) (bytesWithout * settings.dictionarySizeRatio());
        int maxItems = Math.min(MAX_ITEMS, values.count() / settings.dictionaryDivisor());
        PageDictionary dictionary = new PageDictionary(values, workspace.indices(Integer.SIZE));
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

    private boolean applies(ValueBuffer values) {
        if (values instanceof FixedValues fixed) {
            int bits = fixed.shape().itemBits();
            return fixed.shape().isScalar() && (bits == 128 || (bits == Long.SIZE && version == FileVersion.V2_2));
        }
        return true;
    }

    MiniBlockPageWriter.Items items(PageDictionary dictionary) {
        ValueBuffer items = dictionary.items();
        if (items.count() == 0) {
            items.appendNulls(1);
        }
        Encoding plain = Descriptions.plain(items);
        ByteBuilder block = dictionary.itemBlock();
        Compression compression = settings.dictionaryCompression();
        if (compression != null && version == FileVersion.V2_2) {
            ByteBuilder compressed = new ByteBuilder();
            workspace.compressor.compress(compression, block.array(), 0, block.size(), compressed);
            if (compressed.size() < block.size()) {
                return new MiniBlockPageWriter.Items(
                        Descriptions.compressed(compression, plain), items.count(), compressed);
            }
        }
        return new MiniBlockPageWriter.Items(plain, items.count(), block);
    }
}
