/** What overlays cost a scan. */
@NullMarked
package io.flinklance.benchmarks.overlay;

import org.jspecify.annotations.NullMarked;
