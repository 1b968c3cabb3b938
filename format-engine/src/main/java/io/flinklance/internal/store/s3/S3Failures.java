package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Set;
import javax.xml.stream.XMLStreamException;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Says what the SDK's exceptions mean to the store, and to its user. */
final class S3Failures {
    /** S3 answers 409 to a conditional write that overlaps another, and asks for it to be sent again. */
    private static final Set<Integer> PASSING_STATUSES = Set.of(408, 409, 429, 500, 502, 503, 504);

    /** These come with status 400, or with 200 at the end of an upload in parts. */
    private static final Set<String> PASSING_CODES =
            Set.of("RequestTimeout", "IncompleteBody", "InternalError", "SlowDown", "ServiceUnavailable");

    private static final Set<String> CREDENTIAL_CODES = Set.of("ExpiredToken", "InvalidToken", "TokenRefreshRequired");

    private S3Failures() {}

    static RequestFailure incomplete(String why) {
        return new RequestFailure(Reason.UNREACHABLE, "the reply is incomplete: " + why, null);
    }

    /** Some servers answer 404, with any code or none, to the removal of what does not exist. */
    static RequestFailure ofDelete(RuntimeException failure, String bucket) {
        return failure instanceof S3Exception answer
                        && answer.statusCode() == 404
                        && !(failure instanceof NoSuchBucketException)
                ? new RequestFailure(Reason.ABSENT, "it does not exist", failure)
                : of(failure, bucket);
    }

    static RequestFailure of(RuntimeException failure, String bucket) {
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof NoSuchBucketException) {
            return new RequestFailure(
                    Reason.REFUSED,
                    "the bucket '" + bucket + "' does not exist. Create it, or check the path and storage.endpoint.",
                    failure);
        }
        if (failure instanceof AwsServiceException answer) {
            String code = answer.awsErrorDetails() == null
                    ? ""
                    : Objects.toString(answer.awsErrorDetails().errorCode(), "");
            return new RequestFailure(reason(answer, code), advice(answer, code) + quote(answer, code), failure);
        }
        if (message.startsWith("Unable to load credentials")) {
            return new RequestFailure(
                    Reason.REFUSED,
                    "no credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or"
                            + " storage.access_key_id and storage.secret_access_key, or storage.skip_signature for a"
                            + " public bucket.",
                    failure);
        }
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof RequestFailure own) {
                return own;
            }
            if (cause instanceof XMLStreamException || cause instanceof RetryableException) {
                return new RequestFailure(Reason.UNREACHABLE, "the reply is incomplete: " + message, failure);
            }
            if (cause instanceof IOException || cause instanceof UncheckedIOException) {
                return new RequestFailure(Reason.UNREACHABLE, "no reply came: " + cause, failure);
            }
        }
        return new RequestFailure(Reason.REFUSED, message, failure);
    }

    private static String advice(AwsServiceException answer, String code) {
        if (answer.statusCode() == 403 || CREDENTIAL_CODES.contains(code)) {
            return "access was refused. Check the credentials, and that they may list, read and write this path. ";
        }
        if (answer.statusCode() == 301 || code.equals("AuthorizationHeaderMalformed")) {
            return "the bucket may be in another region. Check storage.region and storage.endpoint. ";
        }
        // The reply to a HEAD request has no body to name its cause.
        return answer.statusCode() == 400 && code.isEmpty()
                ? "the server names no cause. Check the credentials, which may have expired, storage.region and"
                        + " storage.endpoint. "
                : "";
    }

    /** The SDK's own message counts attempts, of which it sees only the last. */
    private static String quote(AwsServiceException answer, String code) {
        String words = answer.awsErrorDetails() == null
                ? null
                : answer.awsErrorDetails().errorMessage();
        return "The server answered " + (answer.statusCode() + " " + code).strip()
                + (answer.requestId() == null ? "" : " to request " + answer.requestId())
                + (words == null ? "" : ": " + words);
    }

    private static Reason reason(AwsServiceException answer, String code) {
        if (answer instanceof NoSuchKeyException) {
            return Reason.ABSENT;
        }
        if (answer.statusCode() == 412) {
            return Reason.EXISTS;
        }
        if (answer.statusCode() == 416) {
            return Reason.OUT_OF_RANGE;
        }
        // After a complaint about the clock, the SDK signs with the server's time.
        return PASSING_STATUSES.contains(answer.statusCode())
                        || PASSING_CODES.contains(code)
                        || answer.isThrottlingException()
                        || answer.isClockSkewException()
                ? Reason.PASSING
                : Reason.REFUSED;
    }
}
