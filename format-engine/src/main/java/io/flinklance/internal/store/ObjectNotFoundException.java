package io.flinklance.internal.store;

import io.flinklance.StorageException;
import org.jspecify.annotations.Nullable;

/** The store answered that an object does not exist. */
public class ObjectNotFoundException extends StorageException {
    private static final long serialVersionUID = 1L;

    private final String location;

    public ObjectNotFoundException(String location, @Nullable Throwable cause) {
        super(location + " does not exist. Restore it from a copy, or read a version that does not use it.", cause);
        this.location = location;
    }

    /** This serves a caller who knows more about why the object is gone. */
    public String location() {
        return location;
    }
}
