package io.flinklance.internal.file.write.layout;

/** Holds the next page of one column of the file. */
public interface PageBuffer {
    long sizeBytes();

    /** The heap in use, which stays allocated from page to page. */
    long capacityBytes();

    /** Whether the page should not end before the file does. */
    boolean holdsBack();

    /** Writes out whatever is buffered. */
    void flush();

    /** Flushes and gives up the memory. */
    void release();
}
