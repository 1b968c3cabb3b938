package io.flinklance.internal.table.lineage;

import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * A fragment as it was in one version, with enough to recognise it in another. Its id alone is not enough, because
 * stock writers use ids again after an overwrite or a restore.
 *
 * @param physicalRows 0 until the fragment has been looked up
 * @param filePath the path of one of its data files; empty on a grouped table, where no id is used twice
 */
public record FragmentMark(long version, long fragmentId, long physicalRows, String filePath) {
    /** An input row says no more of its fragment than this. */
    public static FragmentMark named(long version, long fragmentId) {
        return new FragmentMark(version, fragmentId, 0, "");
    }

    public static FragmentMark of(Manifest manifest, Fragment fragment) {
        boolean byId = manifest.groups() != null || fragment.rootFiles().isEmpty();
        String filePath = byId ? "" : fragment.rootFiles().get(0).path();
        return new FragmentMark(manifest.version(), fragment.id(), fragment.physicalRows(), filePath);
    }

    public boolean isLookedUp() {
        return physicalRows > 0;
    }

    /** Whether that version surely has this fragment, with every row at the same offset. */
    public boolean isIn(Manifest manifest) {
        return is(manifest.fragment(fragmentId), manifest);
    }

    /** Works as {@link #isIn} does, given that version's fragment of this id, and so loads no page. */
    boolean is(@Nullable Fragment fragment, Manifest manifest) {
        if (fragment == null || fragment.physicalRows() != physicalRows) {
            return false;
        }
        if (!filePath.isEmpty()) {
            return fragment.rootFiles().stream().anyMatch(file -> file.path().equals(filePath));
        }
        return manifest.version() == version || manifest.hasStableIdsSince(version);
    }
}
