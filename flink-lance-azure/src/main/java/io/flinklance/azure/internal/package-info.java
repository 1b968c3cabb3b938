/**
 * The requests to Azure Blob Storage. Azure's SDK signs them and finds the credentials. Its blob client is not used,
 * since that keeps static threads which would outlive a job.
 */
@NullMarked
package io.flinklance.azure.internal;

import org.jspecify.annotations.NullMarked;
