package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.testing.BigEndianArrow;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class DeletionsTest {
    /** In the other byte order these are rows 65,536 and 512, which the fragment has too. */
    @Test
    void aBigEndianArrowFileNamesTheRightRows() throws IOException {
        DeletionFile file = new DeletionFile(false, 1, 1, 2, -1);

        assertThat(Deletions.decode(BigEndianArrow.file(256, 131_072), file, 1_000_000, "deletions")
                        .toArray())
                .containsExactly(256, 131_072);
    }
}
