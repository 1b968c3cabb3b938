package io.flinklance.internal.table.manifest;

import io.flinklance.internal.proto.TableProto;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Lets tests build, as messages, the parts of a manifest that only other writers would write. */
public final class ManifestMessages {
    private ManifestMessages() {}

    public static TableProto.Header.Builder toMessage(ManifestHeader header) {
        return HeaderCodec.encode(header);
    }

    public static TableProto.Index toMessage(IndexEntry index) {
        try {
            return HeaderCodec.encode(index);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ManifestHeader toValue(TableProto.Header.Builder header) {
        try {
            return HeaderCodec.decode(header.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static IndexEntry toValue(TableProto.Index index) {
        return HeaderCodec.decode(index);
    }
}
