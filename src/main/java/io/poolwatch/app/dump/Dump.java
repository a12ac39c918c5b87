package io.poolwatch.app.dump;

import io.poolwatch.Poolwatch;
import io.poolwatch.app.watch.UnreadableException;
import io.poolwatch.internal.chain.PoolSettings;
import io.poolwatch.internal.facts.KnownFault;
import io.poolwatch.internal.facts.PoolFacts;
import io.poolwatch.internal.facts.PoolOptions;
import io.poolwatch.internal.facts.Setup;
import io.poolwatch.internal.facts.Twins;
import io.poolwatch.internal.upstream.Jooq;
import io.poolwatch.internal.upstream.KnownFaults;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import shark.CloseableHeapGraph;
import shark.HprofHeader;
import shark.HprofHeapGraph;
import shark.HprofRecordTag;

/**
 * The pools of one heap dump.
 *
 * @param tooLargeToSearch some handle or pool may be garbage, and the dump has too many objects to find out
 */
public record Dump(Instant takenAt, List<Named> pools, boolean tooLargeToSearch) {

    /** One pool, with the number of its idle connections. */
    public record Named(String name, PoolFacts facts, int idle) {}

    /** It tells each step as that begins. */
    public static Dump read(DumpSource source, Scratch scratch, Consumer<String> step) throws UnreadableException {
        Path file = source.file();
        try {
            step.accept("checking the file");
            return read(DumpFile.plain(file, scratch), source, step);
        } catch (AccessDeniedException denied) {
            throw new UnreadableException("this user may not read it");
        } catch (EOFException truncated) {
            throw new UnreadableException(DumpFile.TRUNCATED);
        } catch (IOException failed) {
            throw new UnreadableException("it cannot be read or unpacked: " + failed.getMessage());
        } catch (Heap.UnknownVersionException unknown) {
            throw new UnreadableException(String.valueOf(unknown.getMessage()));
        } catch (OutOfMemoryError tooLarge) {
            throw new UnreadableException("Java has too little memory for it. Run this with java -Xmx%dm, or more"
                    .formatted(Math.max(
                                    2 * Runtime.getRuntime().maxMemory(),
                                    file.toFile().length() / 2)
                            >> 20));
        } catch (RuntimeException damaged) {
            // Its message may quote the dump.
            throw new UnreadableException("the dump is damaged, or has over 90 million objects ("
                    + damaged.getClass().getSimpleName() + ")");
        }
    }

    private static Dump read(File file, DumpSource source, Consumer<String> step)
            throws IOException, UnreadableException {
        step.accept("indexing its objects");
        HprofHeader header = HprofHeader.Companion.parseHeaderOf(file);
        try (CloseableHeapGraph graph =
                HprofHeapGraph.Companion.openHeapGraph(file, null, HprofRecordTag.Companion.getRootTags())) {
            step.accept("looking for pools");
            Heap heap = new Heap(graph);
            Census census = new Census(heap);
            if (census.pools().isEmpty()) {
                throw new UnreadableException(
                        "it has no open r2dbc-pool. Is this the right service, and does its URL have pool: in it?");
            }
            step.accept("following their holders");
            long stoppedAt = source.ranUntil(header.getHeapDumpTimestamp(), graph.getObjectCount());
            Reachability reachability = new Reachability(heap);
            List<Named> pools = pools(heap, new Threads(heap, file, header), census, reachability, stoppedAt);
            return new Dump(Instant.ofEpochMilli(header.getHeapDumpTimestamp()), pools, reachability.hasDeclined());
        }
    }

    private static List<Named> pools(
            Heap heap, Threads threads, Census census, Reachability reachability, long stoppedAt) {
        Set<Census.Pool> inner = census.pools().stream()
                .flatMap(pool -> census.inside(pool).stream())
                .collect(Collectors.toSet());
        List<Census.Pool> outer =
                census.pools().stream().filter(pool -> !inner.contains(pool)).toList();
        Map<Census.Pool, Twins> twins = Families.of(heap, census, reachability, outer);
        Setup.Protection protection = heap.graph.findClassByName(Poolwatch.class.getName()) == null
                ? Setup.Protection.NOT_INSTALLED
                : Setup.Protection.OFF;
        Map<KnownFault, Setup.Upgrade> upgrades = KnownFaults.of(heap.constant(Jooq.CONSTANTS, Jooq.VERSION_FIELD));
        List<Named> pools = new ArrayList<>();
        for (Census.Pool pool :
                outer.stream().sorted(Comparator.comparing(twins::containsKey)).toList()) {
            Setup setup = new Setup(
                    pool.front() == null ? PoolOptions.UNKNOWN : PoolSettings.of(heap, pool.front()),
                    protection,
                    upgrades);
            PoolFacts facts = new PoolReader(heap, threads, census, reachability, pool, stoppedAt)
                    .read(setup, twins.getOrDefault(pool, Twins.NONE));
            pools.add(new Named(
                    census.beanName(pool).orElse("pool-" + (pools.size() + 1)),
                    facts,
                    census.idle(pool).size()));
        }
        return pools;
    }
}
