package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.ExtensionRegistryLite;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.WireFormat;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Walks protobuf fields in an array, checking wire types and exposing byte positions. */
final class WireCodec {
    private final byte[] bytes;
    private final int offset;
    private final CodedInputStream in;
    private int tag;
    private int fieldStart;

    WireCodec(byte[] bytes, int offset, int length) {
        this.bytes = bytes;
        this.offset = offset;
        this.in = CodedInputStream.newInstance(bytes, offset, length);
    }

    /** Moves to the next field, or returns false at the end of the current message. */
    boolean next() throws IOException {
        fieldStart = position();
        tag = in.readTag();
        return tag != 0;
    }

    int field() {
        return WireFormat.getTagFieldNumber(tag);
    }

    int fieldStart() {
        return fieldStart;
    }

    int position() {
        return offset + in.getTotalBytesRead();
    }

    long number() throws IOException {
        expect(WireFormat.WIRETYPE_VARINT);
        return in.readUInt64();
    }

    String text() throws IOException {
        expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.readStringRequireUtf8();
    }

    ByteString bytes() throws IOException {
        expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.readBytes();
    }

    <T extends MessageLite> T message(Parser<T> parser) throws IOException {
        expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.readMessage(parser, ExtensionRegistryLite.getEmptyRegistry());
    }

    OpaqueBytes opaqueBytes() throws IOException {
        expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return OpaqueBytes.wrap(in.readByteArray());
    }

    /** Steps into a nested message; pass the result to {@link #leave} at its end. */
    int enter() throws IOException {
        expect(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.pushLimit(in.readRawVarint32());
    }

    void leave(int outer) throws IOException {
        in.skipRawBytes(in.getBytesUntilLimit());
        in.popLimit(outer);
    }

    void skip() throws IOException {
        if (!in.skipField(tag)) {
            throw new IOException("field " + field() + " ends a group that never began");
        }
    }

    /** Skips the field and copies it, tag included. */
    void copyTo(ByteArrayOutputStream out) throws IOException {
        skip();
        out.write(bytes, fieldStart, position() - fieldStart);
    }

    ByteBuffer view(int from, int to) {
        return ByteBuffer.wrap(bytes, from, to - from).slice();
    }

    private void expect(int wireType) throws IOException {
        if (WireFormat.getTagWireType(tag) != wireType) {
            throw new IOException("field " + field() + " has the wrong wire type");
        }
    }
}
