package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.after;
import static org.mockito.Mockito.atLeastOnce;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.mockingDetails;
import static org.mockito.Mockito.verify;

import io.poolwatch.Poolwatch;
import io.r2dbc.spi.ConnectionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** A test that spies on its factory works as it does without the finder. */
@SpringBootTest
class SpyTest {

    @MockitoSpyBean
    ConnectionFactory factory;

    @Autowired
    DatabaseClient client;

    @Test
    void theSpySeesTheBorrowAndThePoolIsStillWatched() {
        client.sql("SELECT 1").then().block();

        verify(factory, atLeastOnce()).create();
        assertThat(Poolwatch.find(factory).orElseThrow().counts().acquired()).isPositive();
    }

    /** Mockito gives a stubbed answer to the next call on the spy, from whichever thread that comes. */
    @Test
    void theFindersThreadMakesNoCallOnTheSpy() {
        clearInvocations(factory);

        client.sql("SELECT 1").then().block();

        verify((Disposable) factory, after(200).never()).isDisposed();
        assertThat(mockingDetails(factory).getInvocations())
                .extracting(call -> call.getMethod().getName())
                .containsOnly("create");
    }

    @Test
    void theSpyCanBeStubbed() {
        doReturn(Mono.error(new IllegalStateException("stubbed"))).when(factory).create();

        assertThat(client.sql("SELECT 1").then().toFuture()).isCompletedExceptionally();
    }
}
