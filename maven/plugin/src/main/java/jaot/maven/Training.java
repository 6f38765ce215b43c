package jaot.maven;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugin.logging.Log;

/**
 * One run of an instrumented executable. It ends when the program does, when the load does, or after some seconds.
 *
 * @param folder where the program and the load run
 * @param load a command that gives the program work, or an empty list
 */
record Training(File folder, List<String> arguments, List<String> load, int seconds, Log log) {
    /** The profile is written when SIGTERM arrives, so shutdown hooks that take longer do no harm. */
    private static final int SECONDS_TO_STOP = 30;

    /** Replaces the profile only if the run succeeds. */
    void record(Path executable, Path profile) throws MojoFailureException {
        Path draft = executable.resolveSibling(executable.getFileName() + ".profile");
        try {
            Files.deleteIfExists(draft);
            run(executable, draft);
            if (!Files.exists(draft)) throw new MojoFailureException("the training run left no profile: see above");
            Files.createDirectories(profile.getParent());
            Files.move(draft, profile, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw new MojoFailureException("cannot train: " + e, e);
        }
        log.info("Wrote " + profile);
    }

    private void run(Path executable, Path profile) throws IOException, MojoFailureException {
        List<String> line = new ArrayList<>(List.of(executable.toString()));
        line.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(line).directory(folder);
        builder.environment().put("JAOT_PROFILE", profile.toString());
        try (Child program = new Child(builder, log);
                Child driver = load.isEmpty() ? null : new Child(new ProcessBuilder(load).directory(folder), log)) {
            CompletableFuture<?> loadEnded = driver == null ? new CompletableFuture<>() : driver.onExit();
            CompletableFuture.anyOf(program.onExit(), loadEnded).completeOnTimeout(null, seconds, TimeUnit.SECONDS).join();
            requireSuccessIfEnded(program, "the training run");
            if (driver != null) requireSuccessIfEnded(driver, "the training load");
            program.stop(SECONDS_TO_STOP);
        }
    }

    private static void requireSuccessIfEnded(Child child, String name) throws MojoFailureException {
        int status = child.isAlive() ? 0 : child.await();
        if (status != 0) throw new MojoFailureException(name + " failed with status " + status + ": see above");
    }
}
