package io.flinklance.internal.file.write.io;

import com.google.protobuf.Message;
import java.util.List;

/** A page ready for the file. Its buffers are valid until the next page is encoded. */
public record EncodedPage(Message description, List<ByteBuilder> buffers) {}
