package io.flinklance.internal.file.write.encoding;

/** One to eight bytes, held in a little-endian word, that FSST replaces with a one-byte code. */
record FsstSymbol(long bytes, int length) {
    static final int MAX_LENGTH = Long.BYTES;

    FsstSymbol followedBy(FsstSymbol next) {
        return new FsstSymbol(bytes | (next.bytes << (length * Byte.SIZE)), Math.min(MAX_LENGTH, length + next.length));
    }
}
