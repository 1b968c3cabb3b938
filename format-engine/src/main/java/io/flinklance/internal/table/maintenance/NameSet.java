package io.flinklance.internal.table.maintenance;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.UUID;

/**
 * Holds millions of names as 64-bit digests. About one look-up in 10^12 finds a name that was never added, so it serves
 * only where that spares an object.
 */
final class NameSet {
    /** A free slot holds 0. */
    private long[] slots = new long[64];

    private int size;

    /** Returns false if the set had the name. */
    boolean add(String name) {
        long digest = digest(name);
        int slot = slotOf(digest);
        if (slots[slot] != 0) {
            return false;
        }
        slots[slot] = digest;
        if (++size > slots.length / 4 * 3) {
            long[] old = slots;
            slots = new long[2 * old.length];
            Arrays.stream(old).filter(each -> each != 0).forEach(each -> slots[slotOf(each)] = each);
        }
        return true;
    }

    boolean contains(String name) {
        return slots[slotOf(digest(name))] != 0;
    }

    int size() {
        return size;
    }

    private int slotOf(long digest) {
        int slot = (int) (digest >>> 1) & (slots.length - 1);
        while (slots[slot] != 0 && slots[slot] != digest) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    private static long digest(String name) {
        UUID digest = UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8));
        return (digest.getMostSignificantBits() ^ digest.getLeastSignificantBits()) | 1;
    }
}
