package io.poolwatch.internal.chain;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * A subscriber that passes on every signal, request and cancel unchanged, for subclasses to observe.
 *
 * <p>Reactor's own operators would not do: a cancel that reaches r2dbc-pool after the handover takes the connection
 * back, so one cancel more or fewer changes what the watched program does.
 */
public abstract class PassThrough<T> implements CoreSubscriber<T>, Subscription, Scannable {

    /** Makes the subscriber for one subscriber. Or it answers that subscriber itself and gives null: the source stays unused. */
    public interface Fitting<T> {
        @Nullable
        CoreSubscriber<? super T> fit(CoreSubscriber<? super T> actual);
    }

    protected CoreSubscriber<? super T> actual;
    private Subscription upstream = Operators.emptySubscription();

    protected PassThrough(CoreSubscriber<? super T> actual) {
        this.actual = actual;
    }

    public static <T> Mono<T> mono(Mono<? extends T> source, Fitting<T> subscriber) {
        return new MonoOperator<T, T>(source) {
            @Override
            public void subscribe(CoreSubscriber<? super T> actual) {
                connect(source, subscriber, actual);
            }
        };
    }

    public static <T> Flux<T> flux(Flux<? extends T> source, Fitting<T> subscriber) {
        return new FluxOperator<T, T>(source) {
            @Override
            public void subscribe(CoreSubscriber<? super T> actual) {
                connect(source, subscriber, actual);
            }
        };
    }

    /** Keeps a Mono a Mono, since {@code Mono.from} cancels anything else after one item. */
    public static <T> Publisher<T> publisher(Publisher<? extends T> source, Fitting<T> subscriber) {
        return source instanceof Mono ? mono(Mono.<T>from(source), subscriber) : flux(Flux.<T>from(source), subscriber);
    }

    /** A publisher of the same kind as the source, which leaves each subscriber to this function. */
    public static <T> Publisher<T> like(Publisher<? extends T> source, Consumer<CoreSubscriber<? super T>> subscribe) {
        if (source instanceof Mono<? extends T> mono) {
            return new MonoOperator<T, T>(mono) {
                @Override
                public void subscribe(CoreSubscriber<? super T> actual) {
                    subscribe.accept(actual);
                }
            };
        }
        return new FluxOperator<T, T>(source instanceof Flux<? extends T> flux ? flux : Flux.from(source)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> actual) {
                subscribe.accept(actual);
            }
        };
    }

    private static <T> void connect(
            CorePublisher<? extends T> source, Fitting<T> subscriber, CoreSubscriber<? super T> actual) {
        CoreSubscriber<? super T> fitted = subscriber.fit(actual);
        if (fitted != null) {
            source.subscribe(fitted);
        }
    }

    @Override
    public Context currentContext() {
        return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream = subscription;
        actual.onSubscribe(this);
    }

    @Override
    public void onNext(T item) {
        actual.onNext(item);
    }

    @Override
    public void onError(Throwable error) {
        actual.onError(error);
    }

    @Override
    public void onComplete() {
        actual.onComplete();
    }

    @Override
    public void request(long count) {
        upstream.request(count);
    }

    @Override
    public void cancel() {
        upstream.cancel();
    }

    @Override
    @SuppressWarnings("rawtypes")
    public @Nullable Object scanUnsafe(Attr key) {
        if (key == Attr.ACTUAL) {
            return actual;
        }
        return key == Attr.PARENT ? upstream : null;
    }
}
