package io.poolwatch.app.dump;

import io.poolwatch.internal.chain.Search;
import io.poolwatch.internal.facts.PoolCounts;
import io.poolwatch.internal.upstream.Pools;
import io.poolwatch.internal.upstream.Reactor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import shark.HeapObject;

/** The pools of a dump, and which of its handles, owners and sockets belong to which. */
final class Census {

    private static final String QUEUE = "reactor.pool.SimpleDequePool";
    private static final String PLACE = "reactor.pool.AbstractPool$AbstractPooledRef";
    private static final String USING_WHEN = Reactor.PACKAGE + "FluxUsingWhen$UsingWhenSubscriber";
    private static final String BEANS = "org.springframework.beans.factory.support.DefaultSingletonBeanRegistry";
    private static final List<String> CONNECTIONS =
            List.of("io.r2dbc.postgresql.PostgresqlConnection", "org.mariadb.r2dbc.MariadbConnection");

    /** From Spring's transaction there are four fields to its connection, and a decorator adds more. */
    private static final int RESOURCE_DEPTH = 7;

    private static final Pattern NO_RESOURCE = Pattern.compile(
            "(java|reactor|io\\.netty)\\.(?!lang\\.reflect\\.).*|.*(Manager|Factory|Context|Attribute|Pool|Ledger)");

    /**
     * One pool that is open.
     *
     * @param front its {@code ConnectionPool}, or null if that has been collected
     * @param queue Reactor's pool behind it, which has the counts, the idle connections and the waiters
     */
    record Pool(@Nullable Object front, Object queue) {}

    private final Heap heap;
    private final Map<String, List<HeapObject.HeapInstance>> found;
    private final List<Pool> pools = new ArrayList<>();
    private final Map<Object, List<Object>> handles = new HashMap<>();

    /** Each pool's connections, with the time at which each last came back. */
    private final Map<Object, Map<Object, Long>> connections = new HashMap<>();

    private final Map<Object, List<Object>> owners = new HashMap<>();

    Census(Heap heap) {
        this.heap = heap;
        found = heap.instancesOf(Stream.concat(
                        Stream.of(
                                Pools.POOL,
                                Pools.POOLED_CONNECTION,
                                QUEUE,
                                PLACE,
                                USING_WHEN,
                                BEANS,
                                Wire.POSTGRESQL,
                                Wire.MARIADB),
                        CONNECTIONS.stream())
                .collect(Collectors.toSet()));
        findPools();
        glances(PLACE)
                .forEach(place -> connections
                        .computeIfAbsent(heap.require(place, "pool"), first -> new HashMap<>())
                        .merge(heap.require(place, "poolable"), heap.number(place, "releaseTimestamp"), Math::max));
        glances(Pools.POOLED_CONNECTION)
                .filter(handle -> heap.require(handle, "closed").equals(false)
                        && heap.require(heap.require(handle, "ref"), "state").equals(1))
                .forEach(handle -> handles.computeIfAbsent(
                                heap.require(heap.require(handle, "ref"), "pool"), first -> new ArrayList<>())
                        .add(heap.node(handle.object)));
        glances(USING_WHEN)
                .filter(using -> heap.require(using, "callbackApplied").equals(0))
                .forEach(using -> handleIn(using)
                        .ifPresent(handle -> owners.computeIfAbsent(handle, first -> new ArrayList<>())
                                .add(heap.node(using.object))));
    }

    List<Pool> pools() {
        return pools;
    }

    /** The pool from which this one draws its connections, if it does. */
    Optional<Pool> inside(Pool outer) {
        return Optional.ofNullable(outer.front())
                .flatMap(front -> Search.nearest(
                        heap,
                        front,
                        3,
                        node -> heap.className(node).endsWith("Factory"),
                        node -> node != front && heap.isA(node, Pools.POOL)))
                .flatMap(front ->
                        pools.stream().filter(pool -> pool.front() == front).findFirst());
    }

    PoolCounts counts(Pool pool) {
        long size = heap.number(pool.queue(), "poolConfig", "allocationStrategy", "max");
        return new PoolCounts(
                size == Integer.MAX_VALUE ? 0 : (int) size,
                (Integer) heap.require(pool.queue(), "acquired"),
                waiters(pool).size());
    }

    /** Oldest first. One that has been cancelled stays in the queue until its turn. */
    List<Object> waiters(Pool pool) {
        return new Containers(heap)
                .elements(heap.require(pool.queue(), "pending")).stream()
                        .filter(waiter -> heap.number(waiter, "value") == 0)
                        .toList();
    }

    /** The driver's connections that wait to be borrowed. */
    List<Object> idle(Pool pool) {
        return new Containers(heap)
                .elements(heap.field(pool.queue(), "idleResources")).stream()
                        .map(place -> heap.require(place, "poolable"))
                        .toList();
    }

    /** The handles that are lent, and not closed. */
    List<Object> handles(Pool pool) {
        return handles.getOrDefault(pool.queue(), List.of());
    }

    /** How many connections the pool counts as lent of which nothing is left that could return them. */
    int collected(Pool pool, Reachability reachability) {
        // A thread inside the pool's own loop may have counted a connection that it has yet to wrap.
        int missing = counts(pool).lent() - handles(pool).size() - (int) Math.min(1, heap.number(pool.queue(), "wip"));
        if (missing <= 0) {
            return 0;
        }
        return (int) Math.max(
                0,
                missing
                        - inTransit(pool).stream()
                                .filter(connection -> !reachability.isUnreachable(connection))
                                .count());
    }

    /** The connections that are neither idle nor in an open handle: on their way to a borrower or back, or garbage. */
    Set<Object> inTransit(Pool pool) {
        Set<Object> inTransit =
                new HashSet<>(connections.getOrDefault(pool.queue(), Map.of()).keySet());
        idle(pool).forEach(inTransit::remove);
        handles(pool).forEach(handle -> inTransit.remove(heap.require(handle, "connection")));
        return inTransit;
    }

    /** When one of the pool's connections last came back, in the pool's milliseconds. */
    long releasedAt(Pool pool, Object connection) {
        return connections.getOrDefault(pool.queue(), Map.of()).getOrDefault(connection, 0L);
    }

    /** The subscribers of each {@code usingWhen} that has this handle and is still at work. */
    List<Object> owners(Object handle) {
        return owners.getOrDefault(handle, List.of());
    }

    /** The drivers' sockets that are open although their connection is gone, or garbage, and has no open handle. */
    List<Object> orphanedClients(Reachability reachability) {
        Set<Object> lent = handles.values().stream()
                .flatMap(List::stream)
                .map(handle -> heap.require(handle, "connection"))
                .collect(Collectors.toSet());
        Set<Object> owned = CONNECTIONS.stream()
                .flatMap(this::nodes)
                .filter(connection -> lent.contains(connection) || !reachability.isUnreachable(connection))
                .flatMap(connection -> Stream.ofNullable(heap.field(connection, "client")))
                .collect(Collectors.toSet());
        return Stream.of(Wire.POSTGRESQL, Wire.MARIADB)
                .flatMap(this::nodes)
                .filter(client -> !owned.contains(client) && heap.number(client, "isClosed") == 0)
                .toList();
    }

    /** The name of the Spring bean that is this pool. */
    Optional<String> beanName(Pool pool) {
        return nodes(BEANS)
                .flatMap(beans ->
                        new Containers(heap).entries(heap.field(beans, "singletonObjects")).entrySet().stream())
                .filter(bean -> bean.getValue() == pool.front())
                .map(Map.Entry::getKey)
                .sorted()
                .findFirst();
    }

    /** Reactor's pool serves other libraries too, so one without a front counts only if it holds R2DBC's connections. */
    private void findPools() {
        Map<Object, Object> fronts = new HashMap<>();
        nodes(Pools.POOL).forEach(front -> fronts.put(heap.require(front, "connectionPool"), front));
        for (Object queue : fronts.keySet()) {
            heap.require(queue, "acquired");
        }
        nodes(QUEUE).filter(queue -> heap.field(queue, "idleResources") != null).forEach(queue -> {
            Object evicts = heap.follow(queue, "poolConfig", "evictionPredicate");
            if (fronts.containsKey(queue)
                    || (evicts != null && heap.className(evicts).startsWith(Pools.POOL))) {
                pools.add(new Pool(fronts.get(queue), queue));
            }
        });
    }

    private Optional<Object> handleIn(Object usingWhen) {
        Object resource = heap.field(usingWhen, "resource");
        Predicate<Object> isHandle = node -> heap.isA(node, Pools.POOLED_CONNECTION);
        if (resource == null || isHandle.test(resource)) {
            return Optional.ofNullable(resource);
        }
        return Search.nearest(
                heap,
                resource,
                RESOURCE_DEPTH,
                node -> !NO_RESOURCE.matcher(heap.className(node)).matches(),
                isHandle);
    }

    private Stream<Heap.Node> glances(String type) {
        return found.getOrDefault(type, List.of()).stream().map(Heap::glance);
    }

    private Stream<Object> nodes(String type) {
        return found.getOrDefault(type, List.of()).stream().map(heap::node);
    }
}
