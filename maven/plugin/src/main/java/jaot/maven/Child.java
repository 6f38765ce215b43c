package jaot.maven;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.maven.plugin.logging.Log;

/** A process that has no input, and whose output goes to Maven's log. Closing it kills it, if it still runs. */
final class Child implements AutoCloseable {
    /** A process that the child has started may keep the output open for ever. */
    private static final int SECONDS_FOR_LAST_OUTPUT = 5;

    private final Process process;
    private final CompletableFuture<Void> logged = new CompletableFuture<>();
    private volatile String firstError;

    Child(ProcessBuilder builder, Log log) throws IOException {
        log.debug(String.join(" ", builder.command()));
        process = builder.redirectErrorStream(true).start();
        process.getOutputStream().close();
        Thread logger = new Thread(() -> copyOutput(log));
        logger.setDaemon(true);
        logger.start();
    }

    private void copyOutput(Log log) {
        try (BufferedReader reader = process.inputReader()) {
            reader.lines().forEach(line -> {
                if (firstError == null && line.startsWith("error: ")) firstError = line;
                log.info(line);
            });
        } catch (IOException | UncheckedIOException e) {
            log.debug(e);
        } finally {
            logged.complete(null);
        }
    }

    CompletableFuture<Process> onExit() {
        return process.onExit();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Waits for its end and the rest of its output, and returns its exit status. */
    int await() {
        int status = onExit().join().exitValue();
        logged.completeOnTimeout(null, SECONDS_FOR_LAST_OUTPUT, TimeUnit.SECONDS).join();
        return status;
    }

    /** The first line of its output that starts with "error: ", or a pointer to the log. */
    String error() {
        return firstError != null ? firstError : "see above";
    }

    /** Sends SIGTERM, and gives it some time to end. Process.destroy would also close its output. */
    void stop(int seconds) {
        process.toHandle().destroy();
        onExit().completeOnTimeout(process, seconds, TimeUnit.SECONDS).join();
    }

    @Override
    public void close() {
        if (!isAlive()) return;
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.toHandle().destroyForcibly();
        await();
    }
}
