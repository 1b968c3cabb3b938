package io.flinklance.internal.file;

/** Fixed values of the data file container. */
public final class FileFormat {
    /** Every data file ends in "LANC", which is this little-endian number. */
    public static final int MAGIC = 0x434E414C;

    public static final int FOOTER_BYTES = 40;

    public static final String COLUMN_ENCODING_URL = "/lance.encodings.ColumnEncoding";
    public static final String ARRAY_ENCODING_URL = "/lance.encodings.ArrayEncoding";
    public static final String PAGE_LAYOUT_URL = "/lance.encodings21.PageLayout";

    private FileFormat() {}
}
