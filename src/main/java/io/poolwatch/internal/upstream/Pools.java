package io.poolwatch.internal.upstream;

import io.poolwatch.internal.facts.PoolCounts;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.R2dbcException;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** What the finder knows of r2dbc-pool and the drivers. It goes by names, so that a user need not have them. */
public final class Pools {

    public static final String POOL = "io.r2dbc.pool.ConnectionPool";
    public static final String POOLED_CONNECTION = "io.r2dbc.pool.PooledConnection";

    private static final String CLOSED_FIELD = "closed";
    private static final String CLOSED = "The connection is closed";

    /** Where a pooled connection keeps its place in the pool, and where and how that says that it is lent. */
    private static final String PLACE_FIELD = "ref";

    private static final String PLACE_STATE_FIELD = "state";
    private static final Integer PLACE_IS_LENT = 1;

    /** The packages of the drivers that have no pool inside. */
    private static final List<String> DRIVERS = List.of(
            "io.r2dbc.postgresql.",
            "io.r2dbc.h2.",
            "io.r2dbc.mssql.",
            "io.r2dbc.spi.test.",
            "io.asyncer.r2dbc.",
            "org.mariadb.r2dbc.",
            "oracle.r2dbc.");

    private static final int MAX_LAYERS = 16;

    /** The errors of a validation that finds its connection closed: the pool's own, and the drivers'. */
    private static final Pattern FOUND_DEAD =
            Pattern.compile("Connection validation failed|(?i).*connection (is|was) closed?\\b.*");

    /** The settings of a pool, which only the lambdas behind its {@code create()} keep. */
    public static final String CONFIGURATION = "io.r2dbc.pool.ConnectionPoolConfiguration";

    public static final String CREATE_FIELD = "create";
    private static final String INNER_POOL_FIELD = "connectionPool";
    private static final String HOOK_FIELD = "preRelease";

    static final List<PrivateField> FIELDS = List.of(
            new PrivateField(POOLED_CONNECTION, CLOSED_FIELD, "returns past the watcher"),
            new PrivateField(POOLED_CONNECTION, PLACE_FIELD, "lost cancels"),
            new PrivateField("reactor.pool.AbstractPool$AbstractPooledRef", PLACE_STATE_FIELD, "lost cancels"),
            new PrivateField(POOL, HOOK_FIELD, "a pool's hook that commits"),
            new PrivateField(POOL, CREATE_FIELD, "borrows from a pool's own bean"));

    /** A handle of ours. Its {@code unwrap()} would count as the borrower's doing, so we look inside through this. */
    public interface Handle {
        Connection delegate();
    }

    private Pools() {}

    /** An object and all that it wraps, outermost first. */
    public static Stream<Object> layers(Object outermost) {
        return Stream.iterate(outermost, Objects::nonNull, Pools::inside).limit(MAX_LAYERS);
    }

    public static LateCancel onLateCancel(Connection connection) {
        Object layer = connection;
        for (int depth = 0; layer instanceof Connection && depth < MAX_LAYERS; depth++) {
            if (layer.getClass().getName().equals(POOLED_CONNECTION)) {
                return LateCancel.TAKES_BACK;
            }
            layer = inside(layer);
        }
        String name = connection.getClass().getName();
        return DRIVERS.stream().anyMatch(name::startsWith) ? LateCancel.IGNORED : LateCancel.UNKNOWN;
    }

    /** The driver's own connection, or the innermost wrapper that does not say what it wraps. */
    public static Connection physical(Connection connection) {
        Connection layer = connection;
        for (int depth = 0;
                depth < MAX_LAYERS && inside(layer) instanceof Connection inner && inner != layer;
                depth++) {
            layer = inner;
        }
        return layer;
    }

    /**
     * Whether the pool's handle was closed, perhaps without our seeing it, as by a decorator. It would then still roll
     * back for whoever has the connection now. A driver's own connection that is closed does not count.
     */
    public static boolean isClosed(Connection connection) {
        Optional<Object> closed = pooled(connection).flatMap(handle -> Fields.follow(handle, CLOSED_FIELD));
        if (closed.isPresent()) {
            return Boolean.TRUE.equals(closed.get());
        }
        try {
            connection.getMetadata();
            return false;
        } catch (Throwable refusal) {
            // A wrapper hides the handle, which is then known only by its own words.
            return Stream.<Throwable>iterate(refusal, Objects::nonNull, Throwable::getCause)
                    .limit(MAX_LAYERS)
                    .anyMatch(cause -> cause instanceof IllegalStateException && CLOSED.equals(cause.getMessage()));
        }
    }

    /** Whether r2dbc-pool still has this connection out. Of any other factory's we cannot know. */
    public static boolean mayStillBeLent(Connection connection) {
        return pooled(connection)
                .map(handle -> Fields.follow(handle, PLACE_FIELD, PLACE_STATE_FIELD)
                        .filter(PLACE_IS_LENT::equals)
                        .isPresent())
                .orElse(true);
    }

    /** Whether the pool runs a hook of its user's, {@code preRelease}, in each {@code close()}. */
    public static boolean hasReleaseHook(ConnectionFactory factory) {
        return layers(factory)
                .filter(Pools::isPool)
                .anyMatch(pool -> Fields.follow(pool, HOOK_FIELD).isPresent());
    }

    private static Optional<Object> pooled(Connection connection) {
        return layers(connection)
                .filter(layer -> layer.getClass().getName().equals(POOLED_CONNECTION))
                .findFirst();
    }

    /**
     * Gives a pooled connection's place back, as the pool does on a cancel, and says whether it was still lent. Unlike
     * {@code close()}, this does not touch the connection, and the pool ignores it if it has that place back already.
     */
    public static boolean releaseIfLent(Connection connection) {
        Object place = pooled(connection)
                .flatMap(pooled -> Fields.follow(pooled, PLACE_FIELD))
                .orElse(null);
        if (place == null) {
            return false;
        }
        boolean lent = Fields.follow(place, PLACE_STATE_FIELD)
                .filter(PLACE_IS_LENT::equals)
                .isPresent();
        try {
            Class<?> api = Class.forName(
                    "reactor.pool.PooledRef", false, place.getClass().getClassLoader());
            ((Mono<?>) api.getMethod("release").invoke(place)).onErrorComplete().subscribe();
            return lent;
        } catch (ReflectiveOperationException unknownVersion) {
            // If it is lost, the check against the pool's own count reports that.
            return false;
        }
    }

    /** The factory from which the innermost pool gets its connections. Nothing if no pool can be seen. */
    public static Optional<ConnectionFactory> driverBehind(ConnectionFactory factory) {
        return layers(factory)
                .filter(Pools::isPool)
                .reduce((outer, inner) -> inner)
                .map(Pools::inside)
                .filter(ConnectionFactory.class::isInstance)
                .map(ConnectionFactory.class::cast);
    }

    /**
     * What says whether each layer of this factory is closed. A plain pool is asked through its own inner one, because a
     * test may spy on it, and a call from our thread would then take the answer that the test is just stubbing.
     */
    public static List<Disposable> disposablesOf(ConnectionFactory factory) {
        return layers(factory)
                .filter(layer -> layer instanceof Disposable && !InPlaceWatch.isInside(layer))
                .map(layer -> isPlainPool(layer.getClass())
                        ? Fields.follow(layer, INNER_POOL_FIELD)
                                .filter(Disposable.class::isInstance)
                                .orElse(layer)
                        : layer)
                .map(Disposable.class::cast)
                .toList();
    }

    /** The connections that wait in this pool to be borrowed, if they can be read. */
    public static Optional<List<Connection>> idleConnections(Object pool) {
        return Fields.follow(pool, INNER_POOL_FIELD, "idleResources")
                .filter(Collection.class::isInstance)
                .map(places -> ((Collection<?>) places)
                        .stream()
                                .flatMap(place -> Fields.follow(place, "poolable").stream())
                                .map(Connection.class::cast)
                                .toList());
    }

    /** Whether a borrow failed because the connection that the pool had for it was closed already. */
    public static boolean foundDead(Throwable error) {
        return error instanceof R2dbcException
                && FOUND_DEAD.matcher(String.valueOf(error.getMessage())).matches();
    }

    /** Whether this is an r2dbc-pool, or extends one. */
    public static boolean isPool(Object layer) {
        return poolClass(layer).isPresent();
    }

    public static boolean isPlainPool(Class<?> type) {
        return type.getName().equals(POOL);
    }

    /** The class {@code ConnectionPool}, if this is one or extends it. */
    static Optional<Class<?>> poolClass(Object layer) {
        return Stream.<Class<?>>iterate(layer.getClass(), Objects::nonNull, Class::getSuperclass)
                .filter(Pools::isPlainPool)
                .findFirst();
    }

    /** A reader of its own counts for each pool behind this factory, outermost first. */
    public static List<Supplier<PoolCounts>> countsOf(ConnectionFactory factory) {
        return layers(factory)
                .flatMap(layer -> poolClass(layer).flatMap(type -> reader(type, layer)).stream())
                .toList();
    }

    private static Optional<Supplier<PoolCounts>> reader(Class<?> type, Object pool) {
        try {
            Object metrics = ((Optional<?>) type.getMethod("getMetrics").invoke(pool)).orElseThrow();
            Class<?> api = Class.forName("io.r2dbc.pool.PoolMetrics", false, type.getClassLoader());
            Method size = api.getMethod("getMaxAllocatedSize");
            Method lent = api.getMethod("acquiredSize");
            Method pending = api.getMethod("pendingAcquireSize");
            return Optional.of(
                    () -> new PoolCounts(count(size, metrics), count(lent, metrics), count(pending, metrics)));
        } catch (ReflectiveOperationException | RuntimeException | Error unknownVersion) {
            return Optional.empty();
        }
    }

    private static int count(Method getter, Object metrics) {
        try {
            return (Integer) getter.invoke(metrics);
        } catch (ReflectiveOperationException impossible) {
            throw new IllegalStateException("r2dbc-pool did not answer " + getter.getName(), impossible);
        }
    }

    private static @Nullable Object inside(Object layer) {
        if (layer instanceof Handle handle) {
            return handle.delegate();
        }
        try {
            return layer instanceof Wrapped<?> wrapped ? wrapped.unwrap() : null;
        } catch (Throwable cannotSay) {
            return null;
        }
    }
}
