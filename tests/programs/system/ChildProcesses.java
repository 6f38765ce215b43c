// Checks starting processes at its edges, what a child inherits, and process handles.
import java.io.*;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;

public class ChildProcesses {
    interface Action { Object run() throws Exception; }

    static void show(String label, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replace(folder.toString(), "<folder>"));
    }

    static Path folder;

    public static void main(String[] args) throws Exception {
        folder = Files.createTempDirectory("jaot").toRealPath();
        try {
            run();
        } finally {
            try (var files = Files.walk(folder)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) Files.delete(file);
            }
        }
    }

    static String outcome(ProcessBuilder builder) throws Exception {
        Process process = builder.start();
        return process.inputReader().lines().toList() + " " + process.waitFor();
    }

    static ProcessBuilder shell(String script) { return new ProcessBuilder("sh", "-c", script); }

    static void run() throws Exception {
        Path script = Files.writeString(folder.resolve("script"), "echo \"$# [$1] [$2]\"\n");
        show("not on the path", () -> outcome(new ProcessBuilder("no-such-program")));
        show("no name", () -> outcome(new ProcessBuilder("")));
        show("not executable", () -> outcome(new ProcessBuilder(script.toString())));
        show("no such directory", () -> outcome(shell("true").directory(folder.resolve("absent").toFile())));
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        show("no interpreter line", () -> outcome(new ProcessBuilder("./script", "", "a b").directory(folder.toFile())));
        ProcessBuilder withoutPath = shell("echo $0");
        withoutPath.environment().put("PATH", folder.toString());
        show("the parent's path", () -> outcome(withoutPath));
        show("killed", () -> outcome(shell("kill -9 $$")));
        show("broken pipes kill", () -> outcome(shell("kill -PIPE $$; echo ignored")));
        try (var open = new FileInputStream(script.toFile())) {
            show("descriptors", () -> outcome(shell("ls /proc/$$/fd; true")));
        }

        Process child = shell("echo ready; read line").start();
        child.inputReader().readLine();
        ProcessHandle handle = child.toHandle(), self = ProcessHandle.current();
        ProcessHandle.Info info = handle.info();
        show("family", () -> handle.parent().equals(Optional.of(self)) + " " + self.children().toList().equals(List.of(handle)));
        show("arguments", () -> Arrays.toString(info.arguments().orElseThrow()));
        show("information", () -> List.of(info.command().orElseThrow().endsWith("sh"), info.user().equals(self.info().user()),
                !info.startInstant().orElseThrow().isBefore(self.info().startInstant().orElseThrow()), info.totalCpuDuration().isPresent()));
        show("destroyed", () -> handle.destroyForcibly() + " " + child.waitFor() + " " + handle.isAlive() + " " + handle.info());
        show("no such process", () -> ProcessHandle.of(Integer.MAX_VALUE));

        Process bare = new ProcessBuilder("cat").start();
        // `start` may return before the kernel has set up the child's arguments, so wait for it to answer.
        bare.getOutputStream().write('\n');
        bare.getOutputStream().flush();
        bare.getInputStream().read();
        show("no arguments", () -> bare.info().arguments().map(Arrays::toString) + " " + bare.info().commandLine().isPresent());
        bare.getOutputStream().close();
        show("ended", bare::waitFor);
    }
}
