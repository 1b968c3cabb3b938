package io.flinklance.internal.file.write.layout;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.file.write.vector.WriterColumn;

/** The rows of one file have more distinct values in a dictionary column than its index type can number. */
public final class DictionaryFullException extends SchemaMismatchException {
    private static final long serialVersionUID = 1L;

    DictionaryFullException(WriterColumn column) {
        super(column.describeFullDictionary() + ". Give the column a wider index type, or the type of its values.");
    }
}
