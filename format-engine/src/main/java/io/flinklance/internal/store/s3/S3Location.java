package io.flinklance.internal.store.s3;

import io.flinklance.LanceException;
import io.flinklance.internal.store.remote.RemoteLocation;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the paths of S3. */
final class S3Location {
    private static final Pattern URI = Pattern.compile("(?i)s3(a|\\+ddb)?://([\\w.-]+)(/[^?]*)?(\\?.*)?");
    private static final String DYNAMO_DB = "as an s3+ddb: table: writers that commit through DynamoDB would overwrite"
            + " these commits. Move every writer to s3:, which is safe alone.";

    private S3Location() {}

    static RemoteLocation parse(String uri) {
        Matcher parts = URI.matcher(uri);
        boolean wellFormed = parts.matches();
        boolean dynamoDb = wellFormed && "+ddb".equalsIgnoreCase(parts.group(1));
        if (!wellFormed || (parts.group(4) != null && !dynamoDb)) {
            // The URI is not repeated: a likely mistake is to have put credentials in it.
            throw new LanceException("An S3 path has the form s3://bucket/directory. Give the endpoint and"
                    + " credentials as storage.endpoint, storage.access_key_id and storage.secret_access_key.");
        }
        return RemoteLocation.of("s3", parts.group(2), parts.group(3), dynamoDb ? DYNAMO_DB : null);
    }
}
