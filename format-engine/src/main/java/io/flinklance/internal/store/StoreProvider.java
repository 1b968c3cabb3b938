package io.flinklance.internal.store;

import java.util.Map;

/** Opens the stores of some URI schemes. {@link java.util.ServiceLoader} finds the providers of all but local paths. */
public interface StoreProvider {
    /** Whether this provider serves a scheme, given in lower case. */
    boolean supports(String scheme);

    /** Whether other stores ignore this option, since one command or catalog may give it to tables in several places. */
    default boolean sharesOption(String name) {
        return false;
    }

    /** Returns one spelling for all URIs that this provider takes for the same location. */
    default String canonical(String uri) {
        return uri;
    }

    ObjectStore open(String uri, Map<String, String> options);
}
