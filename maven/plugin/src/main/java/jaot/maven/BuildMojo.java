package jaot.maven;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.plugins.annotations.ResolutionScope;
import org.apache.maven.project.MavenProject;

/** Builds the project's jar and its run-time dependencies into an executable. */
@Mojo(name = "build", defaultPhase = LifecyclePhase.PACKAGE, requiresDependencyResolution = ResolutionScope.RUNTIME,
        threadSafe = true)
public class BuildMojo extends AbstractMojo {
    @Parameter(defaultValue = "${project}", readonly = true)
    private MavenProject project;

    /** The jaot command: a name on the path, or a file. */
    @Parameter(property = "jaot.command", defaultValue = "jaot")
    private String command;

    /** The class to launch. By default the jar's Main-Class. */
    @Parameter(property = "jaot.mainClass")
    private String mainClass;

    /** The executable to write. */
    @Parameter(defaultValue = "${project.build.directory}/${project.build.finalName}")
    private File output;

    /** Whether the jar holds its dependencies, as a shaded one does. One that Spring Boot has repackaged always does. */
    @Parameter(defaultValue = "false")
    private boolean selfContained;

    /** More arguments for jaot build. */
    @Parameter(property = "jaot.options")
    private List<String> options = List.of();

    /** Build nothing. */
    @Parameter(property = "jaot.skip", defaultValue = "false")
    private boolean skip;

    @Override
    public void execute() throws MojoFailureException {
        // A parent project may declare the plug-in for its modules.
        if (skip || project.getPackaging().equals("pom")) return;
        List<String> line = new ArrayList<>(List.of(command, "build", "--output", output.getPath()));
        line.addAll(inputs());
        line.addAll(options);
        run(line);
    }

    private List<String> inputs() throws MojoFailureException {
        File jar = project.getArtifact().getFile();
        if (jar == null || !jar.isFile()) throw new MojoFailureException("there is no jar yet: run mvn package");
        Attributes manifest = manifestOf(jar);
        String main = mainClass != null ? mainClass : manifest.getValue("Main-Class");
        if (main == null) throw new MojoFailureException(jar.getName() + " has no Main-Class: set mainClass");

        List<String> classPath = new ArrayList<>(List.of(jar.getPath()));
        if (!selfContained && manifest.getValue("Start-Class") == null) {
            project.getArtifacts().stream().filter(artifact -> artifact.getArtifactHandler().isAddedToClasspath())
                    .forEach(artifact -> classPath.add(artifact.getFile().getPath()));
        }
        // Only a jar that is launched by itself has the rest of its manifest obeyed, as with java -jar.
        if (classPath.size() == 1) return List.of("--main-class", main, jar.getPath());
        return List.of("--main-class", main, "--class-path", String.join(File.pathSeparator, classPath));
    }

    private static Attributes manifestOf(File jar) throws MojoFailureException {
        try (JarFile file = new JarFile(jar)) {
            return file.getManifest() == null ? new Attributes() : file.getManifest().getMainAttributes();
        } catch (IOException e) {
            throw new MojoFailureException("cannot read " + jar, e);
        }
    }

    private void run(List<String> line) throws MojoFailureException {
        getLog().debug(String.join(" ", line));
        try {
            Process jaot = new ProcessBuilder(line).directory(project.getBasedir()).redirectErrorStream(true).start();
            List<String> said = new ArrayList<>();
            try (BufferedReader reader = jaot.inputReader()) {
                reader.lines().peek(said::add).forEach(getLog()::info);
            }
            if (jaot.onExit().join().exitValue() != 0) {
                String error = said.stream().filter(text -> text.startsWith("error: ")).findFirst().orElse("see above");
                throw new MojoFailureException("jaot failed: " + error);
            }
        } catch (IOException e) {
            throw new MojoFailureException("cannot run " + command + ": install jaot, or set jaot.command", e);
        }
    }
}
