/** Makes a server on loopback as slow to answer as an object store, and measures what a step asks of it. */
@NullMarked
package io.flinklance.benchmarks.proxy;

import org.jspecify.annotations.NullMarked;
