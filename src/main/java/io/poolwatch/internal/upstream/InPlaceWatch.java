package io.poolwatch.internal.upstream;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.ConnectionFactoryMetadata;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.function.UnaryOperator;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Watches an r2dbc-pool from inside, so that it keeps its identity and its type, and no reference to it goes unwatched.
 *
 * <p>The pool builds one {@code Mono} when it is made, and {@code create()} hands that out. This puts another in its
 * place, which subscribes to the first through a watcher. No code of ours runs during {@code create()} itself, so the
 * caller's line is known only where the watcher is called directly.
 */
public final class InPlaceWatch {

    /** A subclass of the pool that stands for a hooked one, and calls its watcher directly. */
    public interface Front {
        ConnectionFactory watcher();
    }

    private InPlaceWatch() {}

    /**
     * Hooks a pool, unless that was done before.
     *
     * @param watch makes the watcher for the factory that it is given
     * @return the pool's watcher, or nothing if this version of r2dbc-pool or of Java does not allow the hook
     */
    @SuppressWarnings("unchecked")
    public static synchronized Optional<ConnectionFactory> install(
            ConnectionFactory pool, UnaryOperator<ConnectionFactory> watch) {
        Field field = field(pool).orElse(null);
        if (field == null || !(Fields.read(field, pool) instanceof Mono<?> original)) {
            return Optional.empty();
        }
        if (original instanceof Hook hook) {
            return Optional.of(hook.watcher);
        }
        ConnectionFactory watcher = watch.apply(new Unhooked(pool, (Mono<Connection>) original));
        return Fields.write(pool, field.getName(), new Hook(watcher)) ? Optional.of(watcher) : Optional.empty();
    }

    /** Whether this is the factory that {@link #install} asks a watcher for. */
    public static boolean isInside(Object factory) {
        return factory instanceof Unhooked;
    }

    /** The watcher of this object, if it is a pool that was hooked or stands for one. */
    public static Optional<ConnectionFactory> watcherOf(Object pool) {
        if (pool instanceof Front front) {
            return Optional.of(front.watcher());
        }
        return field(pool)
                .map(field -> Fields.read(field, pool))
                .flatMap(create -> create instanceof Hook hook ? Optional.of(hook.watcher) : Optional.empty());
    }

    private static Optional<Field> field(Object pool) {
        return Pools.poolClass(pool).flatMap(type -> Fields.named(type, Pools.CREATE_FIELD));
    }

    private static final class Hook extends Mono<Connection> {

        private final ConnectionFactory watcher;
        private final Mono<Connection> borrow;

        Hook(ConnectionFactory watcher) {
            this.watcher = watcher;
            // Called from here, the watcher finds no line of the user's, and so names none.
            this.borrow = Mono.fromDirect(watcher.create());
        }

        @Override
        public void subscribe(CoreSubscriber<? super Connection> actual) {
            borrow.subscribe(actual);
        }
    }

    /** The pool as it was before the hook. */
    private record Unhooked(ConnectionFactory unwrap, Mono<Connection> create)
            implements ConnectionFactory, Wrapped<ConnectionFactory>, Disposable {

        @Override
        public void dispose() {
            ((Disposable) unwrap).dispose();
        }

        @Override
        public boolean isDisposed() {
            return ((Disposable) unwrap).isDisposed();
        }

        @Override
        public ConnectionFactoryMetadata getMetadata() {
            return unwrap.getMetadata();
        }
    }
}
