package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.remote.RemoteStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpResponse;

/** Records the HTTP requests of S3 stores, and lets a test change the answers. */
public final class Wire {
    interface Fault {
        HttpExecuteResponse answer(SdkHttpRequest request, ExecutableHttpRequest server) throws IOException;
    }

    private final List<String> sent = new CopyOnWriteArrayList<>();
    private volatile Fault fault = (request, server) -> server.call();

    public ObjectStore open(String uri, Map<String, String> options) {
        S3Settings settings = new S3Settings(options);
        return new RemoteStore(
                S3Location.parse(uri),
                () -> new S3Connection(settings, around(settings.newTransport())),
                settings.limits());
    }

    /** The requests since the last call, each as its method or LIST. */
    public List<String> take() {
        List<String> taken = List.copyOf(sent);
        sent.clear();
        return taken;
    }

    void inject(Fault newFault) {
        fault = newFault;
    }

    static HttpExecuteResponse status(int code) {
        return withBody(SdkHttpResponse.builder().statusCode(code).build(), new byte[0]);
    }

    static HttpExecuteResponse withBody(SdkHttpResponse head, byte[] body) {
        return HttpExecuteResponse.builder()
                .response(head)
                .responseBody(AbortableInputStream.create(new ByteArrayInputStream(body)))
                .build();
    }

    private SdkHttpClient around(SdkHttpClient real) {
        return new SdkHttpClient() {
            @Override
            public ExecutableHttpRequest prepareRequest(HttpExecuteRequest prepared) {
                SdkHttpRequest request = prepared.httpRequest();
                ExecutableHttpRequest server = real.prepareRequest(prepared);
                return new ExecutableHttpRequest() {
                    @Override
                    public HttpExecuteResponse call() throws IOException {
                        boolean listing = request.rawQueryParameters().containsKey("list-type");
                        sent.add(listing ? "LIST" : request.method().name());
                        return fault.answer(request, server);
                    }

                    @Override
                    public void abort() {
                        server.abort();
                    }
                };
            }

            @Override
            public void close() {
                real.close();
            }
        };
    }
}
