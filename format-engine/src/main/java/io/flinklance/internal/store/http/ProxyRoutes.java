package io.flinklance.internal.store.http;

import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Locale;
import org.apache.hc.client5.http.auth.AuthScope;
import org.apache.hc.client5.http.auth.CredentialsProvider;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.impl.auth.SystemDefaultCredentialsProvider;
import org.apache.hc.client5.http.impl.routing.SystemDefaultRoutePlanner;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.urlconnection.ProxyConfiguration;

/**
 * Chooses the proxy as the AWS SDK does for the requests of its credential chain: by {@code http.proxyHost} or {@code
 * HTTP_PROXY}, and else as the JVM does.
 */
final class ProxyRoutes extends SystemDefaultRoutePlanner {
    private final ProxyConfiguration configured = ProxyConfiguration.builder().build();

    ProxyRoutes() {
        super(ProxySelector.getDefault());
    }

    static @Nullable SocketAddress socksAddress(URI endpoint) {
        ProxySelector selector = ProxySelector.getDefault();
        return selector == null || endpoint.getHost() == null
                ? null
                : selector.select(endpoint).stream()
                        .limit(1)
                        .filter(proxy -> proxy.type() == Proxy.Type.SOCKS)
                        .map(Proxy::address)
                        .findFirst()
                        .orElse(null);
    }

    /** These answer a proxy that asks before it opens a tunnel. */
    CredentialsProvider credentials() {
        SystemDefaultCredentialsProvider credentials = new SystemDefaultCredentialsProvider();
        if (hasPassword()) {
            credentials.setCredentials(
                    new AuthScope(configured.host(), -1),
                    new UsernamePasswordCredentials(
                            configured.username(), configured.password().toCharArray()));
        }
        return credentials;
    }

    /** A request without a tunnel carries the password at once, which spares sending it twice. */
    void authorize(HttpHost target, HttpRequest request) {
        if (hasPassword() && serves(target) && target.getSchemeName().equals("http")) {
            byte[] login = (configured.username() + ":" + configured.password()).getBytes(StandardCharsets.UTF_8);
            request.addHeader(
                    "Proxy-Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
        }
    }

    @Override
    protected @Nullable HttpHost determineProxy(HttpHost target, HttpContext context) throws HttpException {
        return serves(target)
                ? new HttpHost(configured.host(), configured.port() > 0 ? configured.port() : 80)
                : super.determineProxy(target, context);
    }

    private boolean serves(HttpHost target) {
        String host = target.getHostName().toLowerCase(Locale.ROOT);
        return configured.host() != null && configured.nonProxyHosts().stream().noneMatch(host::matches);
    }

    private boolean hasPassword() {
        return configured.host() != null && configured.username() != null && configured.password() != null;
    }
}
