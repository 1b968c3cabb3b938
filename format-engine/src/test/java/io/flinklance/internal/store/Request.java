package io.flinklance.internal.store;

/** One call on a store. The key of a listing is its directory. */
public record Request(Kind kind, String key) {
    /** A ranged read is a GET. An object that is written in pieces is one PUT, when it is finished. */
    public enum Kind {
        GET,
        HEAD,
        LIST,
        PUT,
        PUT_IF_ABSENT,
        DELETE
    }

    /** Whether this is a request of a kind for a key that starts with a prefix. */
    public boolean is(Kind wanted, String keyPrefix) {
        return kind == wanted && key.startsWith(keyPrefix);
    }
}
