package io.flinklance.internal.store.s3;

import java.util.concurrent.CompletableFuture;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.scheme.AwsV4AuthScheme;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.AsyncSignRequest;
import software.amazon.awssdk.http.auth.spi.signer.AsyncSignedRequest;
import software.amazon.awssdk.http.auth.spi.signer.SignRequest;
import software.amazon.awssdk.http.auth.spi.signer.SignedRequest;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.IdentityProvider;
import software.amazon.awssdk.identity.spi.IdentityProviders;

/**
 * The SDK's signer, kept from hashing an upload a second time. Without TLS it would insist on SHA-256, which the server
 * then computes too, though the upload already has a checksum among its signed headers.
 */
final class S3Signer implements AwsV4AuthScheme, AwsV4HttpSigner {
    private final AwsV4AuthScheme standard = AwsV4AuthScheme.create();

    @Override
    public SignedRequest sign(SignRequest<? extends AwsCredentialsIdentity> request) {
        if (!isUploadWithChecksum(request.request())) {
            return standard.signer().sign(request);
        }
        SignedRequest signed = standard.signer()
                .sign(request.toBuilder()
                        .payload(null)
                        .putProperty(PAYLOAD_SIGNING_ENABLED, false)
                        .build());
        return signed.toBuilder().payload(request.payload().orElse(null)).build();
    }

    private static boolean isUploadWithChecksum(SdkHttpRequest request) {
        return request.method() == SdkHttpMethod.PUT
                && (request.firstMatchingHeader("Content-MD5").isPresent()
                        || request.firstMatchingHeader("x-amz-checksum-crc32").isPresent());
    }

    @Override
    public CompletableFuture<AsyncSignedRequest> signAsync(AsyncSignRequest<? extends AwsCredentialsIdentity> request) {
        return standard.signer().signAsync(request);
    }

    @Override
    public String schemeId() {
        return standard.schemeId();
    }

    @Override
    public IdentityProvider<AwsCredentialsIdentity> identityProvider(IdentityProviders providers) {
        return standard.identityProvider(providers);
    }

    @Override
    public AwsV4HttpSigner signer() {
        return this;
    }
}
