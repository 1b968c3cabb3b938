/** What the names in a writer's input mean while the table's columns are renamed and dropped. */
@NullMarked
package io.flinklance.internal.table.lineage;

import org.jspecify.annotations.NullMarked;
