package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.ObjectStoreContract;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** The contract holds on a server that lists backwards, which also shows that the mock is a fair stand-in. */
@FullSuite
class MockS3StoreTest extends ObjectStoreContract {
    private final MockS3 server = new MockS3();

    @Override
    protected ObjectStore newStore() {
        server.bucket.listIn(
                names -> {
                    List<String> backwards = new ArrayList<>(names);
                    Collections.reverse(backwards);
                    return backwards;
                },
                false);
        return server.open();
    }

    @AfterEach
    void stopServer() throws IOException {
        server.close();
    }
}
