package io.poolwatch.load;

import io.poolwatch.testing.Postgres;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the finder costs a Spring Boot service: a repository's {@code findById} over HTTP, on PostgreSQL. */
final class ServiceCost {

    private static final double TARGET = 0.97;

    /** A little more than the pool of 10, so that the processor is the limit. */
    private static final int CONNECTIONS = 16;

    /** Under full load the JIT compiler gets so little of a small machine that it is still at work minutes later. */
    private static final int WARM_UP_CONNECTIONS = 2;

    /** With {@code LAYERS} set, further sides turn off one more layer each, to show what it costs a findById. */
    private static final List<Map.Entry<String, String>> LAYERS = List.of(
            Map.entry("less the call sites", "--poolwatch.call-sites=false"),
            Map.entry("less the meters too", "--management.metrics.enable.poolwatch=false"),
            Map.entry("less protection too", "--poolwatch.protect=false"),
            Map.entry("less the scopes too", "--shop.without=poolwatchRequestScopeFilter,poolwatchStreamingHandlers"));

    private ServiceCost() {}

    static void run(Verdict verdict) throws IOException, InterruptedException {
        if (new ProcessBuilder("load/build-shop").inheritIO().start().waitFor() != 0) {
            throw new IOException("The service does not build");
        }
        Map<String, Server> servers = new LinkedHashMap<>();
        try {
            start(servers);
            compare(verdict, servers, "findById", "/books/7", verdict.size(30, 1));
            for (Map.Entry<String, String> layer : LAYERS) {
                Server done = servers.remove(layer.getKey());
                if (done != null) {
                    done.close();
                }
            }
            compare(verdict, servers, "a @Transactional write", "/books/restock", 1);
        } finally {
            for (Server server : servers.values()) {
                server.close();
            }
        }
    }

    private static void start(Map<String, Server> servers) throws IOException {
        String database = "--spring.r2dbc.url=" + Postgres.shared().url();
        servers.put("unwatched", Server.shop(database, "--poolwatch.enabled=false"));
        servers.put(Contender.CONTROL, Server.shop(database, "--poolwatch.enabled=false"));
        servers.put("watched", Server.shop(database));
        if (System.getenv("LAYERS") != null) {
            List<String> flags = new ArrayList<>(List.of(database));
            for (Map.Entry<String, String> layer : LAYERS) {
                flags.add(layer.getValue());
                servers.put(layer.getKey(), Server.shop(flags.toArray(String[]::new)));
            }
        }
    }

    private static void compare(
            Verdict verdict, Map<String, Server> servers, String title, String path, int gentleSeconds)
            throws IOException {
        List<Contender> sides = new ArrayList<>();
        for (Map.Entry<String, Server> server : servers.entrySet()) {
            new Wrk(server.getValue().url(path), WARM_UP_CONNECTIONS, gentleSeconds).result();
            sides.add(side(server.getKey(), server.getValue(), path));
        }
        Contender.compare(title, sides, verdict.size(5000, 1000), verdict.size(21, 1), 1000);
        Samples ratio = sides.get(2).against(sides.get(0));
        verdict.target(Contender.canTell(sides), "the control is within 2%");
        verdict.target(
                ratio.median() >= TARGET,
                title + ", against unwatched, at least " + TARGET + ": " + ratio.showQuartiles(3));
    }

    /** A service takes a minute to warm up, so each side has only one JVM. */
    private static Contender side(String name, Server server, String path) throws IOException {
        return new Contender(name, List.of(new Contender.Fork(server.process(), millis -> {
            Wrk.Result result = new Wrk(server.url(path), CONNECTIONS, millis / 1000).result();
            if (result.failures() > 0) {
                throw new IOException(result.failures() + " requests failed on the side " + name);
            }
            return new Contender.Slice(result.requests(), result.requests() / result.perSecond());
        })));
    }
}
