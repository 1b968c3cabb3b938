package io.flinklance.internal.file.write.layout;

import org.apache.arrow.vector.FieldVector;

/** Takes one field's part of the rows, and hands what belongs to its children on to them. */
public interface FieldWriter {
    void append(FieldVector vector, Entries entries);
}
