package io.flinklance.cli.internal.output;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Marks the "Broken pipe" that comes when the reader of standard output has left, as with {@code | head}. A broken
 * connection to a store has the same message, and must still be reported.
 */
public final class StandardOutput extends FilterOutputStream {
    private static final class ReaderLeftException extends IOException {
        private static final long serialVersionUID = 1L;

        ReaderLeftException(IOException cause) {
            super("Standard output was closed.", cause);
        }
    }

    public StandardOutput(OutputStream out) {
        super(out);
    }

    public static boolean readerLeft(Throwable failure) {
        return ExceptionUtils.indexOfType(failure, ReaderLeftException.class) >= 0;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            throw "Broken pipe".equals(e.getMessage()) ? new ReaderLeftException(e) : e;
        }
    }

    /** Standard output outlives a command, so it stays open. */
    @Override
    public void close() throws IOException {
        flush();
    }
}
