package io.poolwatch.internal.live.origin;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.util.context.Context;

class TraceIdsTest {

    /** The trace id is read on an event loop for each request that hangs up while it waits for a connection. */
    @Test
    void aServiceThatObservesWithoutTracingHasItsClassPathSearchedOnce() {
        List<String> searches = new ArrayList<>();
        ClassLoader withoutTracing = new ClassLoader(getClass().getClassLoader()) {
            @Override
            public Class<?> loadClass(String name) throws ClassNotFoundException {
                if (name.startsWith("io.micrometer.tracing.")) {
                    searches.add(name);
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name);
            }
        };
        Object observation =
                Proxy.newProxyInstance(withoutTracing, new Class<?>[] {Runnable.class}, (self, method, values) -> null);
        Context context = Context.of("micrometer.observation", observation);

        for (int request = 0; request < 3; request++) {
            assertThat(TraceIds.addTo(() -> "GET /books", context).traceId()).isNull();
        }

        assertThat(searches).hasSize(1);
    }
}
