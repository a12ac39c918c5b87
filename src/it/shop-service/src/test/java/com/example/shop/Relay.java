package com.example.shop;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** The network between the service and its database, which a test can break. */
final class Relay implements AutoCloseable {

    private static final int IDLE_CHECK_MILLIS = 100;

    private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final List<Socket> forgotten = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean mute;
    private volatile boolean down;
    private volatile Duration idleLimit = ChronoUnit.FOREVER.getDuration();
    private volatile Duration greetingDelay = Duration.ZERO;

    Relay(int databasePort) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket service = listener.accept();
                if (down) {
                    service.close();
                } else {
                    Socket database = new Socket(InetAddress.getLoopbackAddress(), databasePort);
                    sockets.addAll(List.of(service, database));
                    service.setSoTimeout(IDLE_CHECK_MILLIS);
                    threads.submit(() -> copy(service, database));
                    CompletableFuture.delayedExecutor(greetingDelay.toMillis(), TimeUnit.MILLISECONDS, threads)
                            .execute(new FutureTask<>(() -> copy(database, service)));
                }
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Sockets stay open and new ones are accepted, but no byte gets through. */
    void mute() {
        mute = true;
    }

    /** The same for only so many of the connections that are open, as when a firewall forgets idle ones. */
    void forget(int connections) {
        forgotten.addAll(List.copyOf(sockets).subList(0, 2 * connections));
    }

    /** From now on, closes each connection on which the service has sent nothing for this long. */
    void closeWhenIdleFor(Duration limit) {
        idleLimit = limit;
    }

    /** Holds back the database's first answer on each new connection. */
    void greetAfter(Duration delay) {
        greetingDelay = delay;
    }

    /** Resets the connections that are open. */
    void reset() throws IOException {
        for (Socket socket : sockets) {
            try (socket) {
                socket.setSoLinger(true, 0);
            } catch (SocketException closedAlready) {
                sockets.remove(socket);
            }
        }
    }

    /** Closes all sockets, and each new one too while it is down. */
    void setDown(boolean isDown) throws IOException {
        down = isDown;
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        setDown(true);
        threads.shutdown();
    }

    private Void copy(Socket from, Socket to) throws IOException {
        byte[] buffer = new byte[8192];
        try (to) {
            to.setTcpNoDelay(true);
            for (int count; (count = read(from, buffer)) > 0; ) {
                if (!mute && !forgotten.contains(from)) {
                    to.getOutputStream().write(buffer, 0, count);
                }
            }
        }
        return null;
    }

    /** It gives -1 at the end of the stream, and past the idle limit. */
    private int read(Socket from, byte[] buffer) throws IOException {
        for (Duration idle = Duration.ZERO; idle.compareTo(idleLimit) < 0; ) {
            try {
                return from.getInputStream().read(buffer);
            } catch (SocketTimeoutException nothingYet) {
                idle = idle.plusMillis(IDLE_CHECK_MILLIS);
            }
        }
        return -1;
    }
}
