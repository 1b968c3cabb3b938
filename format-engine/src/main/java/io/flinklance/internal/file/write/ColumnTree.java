package io.flinklance.internal.file.write;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.write.array.ArrayDescriptions;
import io.flinklance.internal.file.write.array.ArrayEncoder;
import io.flinklance.internal.file.write.array.ArrayListWriter;
import io.flinklance.internal.file.write.encoding.Workspace;
import io.flinklance.internal.file.write.io.ColumnPages;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.io.FileOutput;
import io.flinklance.internal.file.write.layout.BlobPageEncoder;
import io.flinklance.internal.file.write.layout.DictionaryPages;
import io.flinklance.internal.file.write.layout.Entries;
import io.flinklance.internal.file.write.layout.FieldWriter;
import io.flinklance.internal.file.write.layout.LeafWriter;
import io.flinklance.internal.file.write.layout.Nesting;
import io.flinklance.internal.file.write.layout.PageBuffer;
import io.flinklance.internal.file.write.layout.PageEncoder;
import io.flinklance.internal.file.write.layout.StructuralEncoder;
import io.flinklance.internal.file.write.vector.ColumnSettings;
import io.flinklance.internal.file.write.vector.Gatherer;
import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.file.write.vector.WriterColumn;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** The writers of a file's fields, and the columns that they fill, in the file's order. */
final class ColumnTree {
    private static final String NO_NULL_STRUCTS =
            "file version 2.0 cannot store a null struct. Write it to a table of version 2.1 or later.";

    private final FileVersion version;
    private final FileOutput file;
    private final Workspace workspace;
    private final List<FieldWriter> roots = new ArrayList<>();
    private final List<ColumnPages> columns = new ArrayList<>();
    private final List<PageBuffer> buffers = new ArrayList<>();
    private final List<Runnable> finishers = new ArrayList<>();

    ColumnTree(LanceSchema schema, FileWriteOptions options, FileOutput file, Workspace workspace) {
        this.version = options.version();
        this.file = file;
        this.workspace = workspace;
        ColumnSettings defaults = ColumnSettings.defaults(options.compression());
        for (LanceField field : schema.fields()) {
            WriterColumn column = WriterColumn.top(field, defaults);
            roots.add(version == FileVersion.V2_0 ? arrayWriter(column) : structuralWriter(column, Nesting.ROOT));
        }
    }

    List<ColumnPages> columns() {
        return columns;
    }

    List<PageBuffer> buffers() {
        return buffers;
    }

    void append(VectorSchemaRoot batch, int from, int to) {
        Entries rows = Entries.range(from, to);
        List<FieldVector> vectors = batch.getFieldVectors();
        for (int i = 0; i < roots.size(); i++) {
            roots.get(i).append(VectorAccess.storage(vectors.get(i)), rows);
        }
    }

    void finish() {
        buffers.forEach(PageBuffer::release);
        finishers.forEach(Runnable::run);
    }

    /** From version 2.1 on, only leaves have columns, and they carry the structure above them. */
    private FieldWriter structuralWriter(WriterColumn column, Nesting outer) {
        Nesting nesting = outer.enter(column.isListOrMap(), column.field().nullable());
        int nullCode = Nesting.nullCode(nesting.depth());
        if (column.isListOrMap()) {
            FieldWriter items = structuralWriter(column.item(), nesting);
            int lists = nesting.listCount();
            int emptyCode = Nesting.emptyCode(nesting.depth());
            return (vector, entries) -> items.append(
                    VectorAccess.child(vector, 0),
                    entries.stopNulls(vector, nullCode, column).enterList(vector, lists, emptyCode));
        }
        if (column.isFixedListOfStructs()) {
            int size = ((ArrowType.FixedSizeList) column.field().arrowType()).getListSize();
            FieldWriter items = structuralWriter(column.item(), nesting.times(size));
            return (vector, entries) -> items.append(
                    VectorAccess.child(vector, 0),
                    entries.stopNulls(vector, nullCode, column).enterFixedList(size));
        }
        if (hasColumnsPerField(column)) {
            List<FieldWriter> fields = column.children().stream()
                    .map(child -> structuralWriter(child, nesting))
                    .toList();
            return (vector, entries) -> appendFields(fields, vector, entries.stopNulls(vector, nullCode, column));
        }
        boolean oldBlob = column.field().isBlob() && !column.field().isBlobV2();
        return leaf(
                column,
                nesting,
                oldBlob ? new BlobPageEncoder(workspace) : new StructuralEncoder(column, nesting, version, workspace));
    }

    /** In version 2.0 every field has a column, which knows nothing of the fields above it. */
    private FieldWriter arrayWriter(WriterColumn field) {
        WriterColumn column = field.field().isStruct() ? field.refusingNulls(NO_NULL_STRUCTS) : field;
        if (column.isListOrMap()) {
            ColumnPages pages = newColumn(column);
            int firstItemBuffer = buffers.size();
            FieldWriter items = arrayWriter(column.item());
            ArrayListWriter list = new ArrayListWriter(
                    column, pages, items, List.copyOf(buffers.subList(firstItemBuffer, buffers.size())));
            buffers.add(list);
            return list;
        }
        if (hasColumnsPerField(column)) {
            ColumnPages pages = newColumn(column);
            List<FieldWriter> fields =
                    column.children().stream().map(this::arrayWriter).toList();
            // A struct's own column holds only its length.
            AtomicLong rows = new AtomicLong();
            finishers.add(() -> pages.write(new EncodedPage(ArrayDescriptions.STRUCT, List.of()), rows.get(), 0));
            return (vector, entries) -> {
                appendFields(fields, vector, entries.stopNulls(vector, Nesting.nullCode(0), column));
                rows.addAndGet(entries.count());
            };
        }
        PageEncoder encoder = new ArrayEncoder(column, workspace);
        LeafWriter leaf = leaf(column, Nesting.ROOT.enter(false, true), encoder);
        if (column.field().isStruct()) {
            // Lance learns from the first page that a struct is packed, and panics if there is none.
            finishers.add(leaf::writeEmptyPageIfNone);
        }
        return leaf;
    }

    private static boolean hasColumnsPerField(WriterColumn column) {
        return column.field().isStruct()
                && !column.field().isPackedStruct()
                && !column.field().isBlob();
    }

    private LeafWriter leaf(WriterColumn column, Nesting nesting, PageEncoder encoder) {
        Gatherer gatherer = Gatherer.of(column, version, file);
        LeafWriter leaf;
        if (column.field().isDictionary() && encoder instanceof DictionaryPages.IndexedEncoder indexed) {
            DictionaryPages dictionary = new DictionaryPages(column, gatherer, indexed);
            leaf = new LeafWriter(column, nesting, dictionary, dictionary, newColumn(column), file);
        } else {
            leaf = new LeafWriter(column, nesting, gatherer, encoder, newColumn(column), file);
        }
        buffers.add(leaf);
        return leaf;
    }

    private ColumnPages newColumn(WriterColumn column) {
        ColumnPages pages = new ColumnPages(column.field(), version, file);
        columns.add(pages);
        return pages;
    }

    private static void appendFields(List<FieldWriter> fields, FieldVector struct, Entries entries) {
        for (int i = 0; i < fields.size(); i++) {
            fields.get(i).append(VectorAccess.child(struct, i), entries);
        }
    }
}
