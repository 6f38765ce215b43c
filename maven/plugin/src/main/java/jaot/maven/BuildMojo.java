package jaot.maven;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.plugins.annotations.ResolutionScope;
import org.apache.maven.project.MavenProject;

/** Builds the project's jar and its run-time dependencies into executables, after training one if asked to. */
@Mojo(name = "build", defaultPhase = LifecyclePhase.PACKAGE, requiresDependencyResolution = ResolutionScope.RUNTIME,
        threadSafe = true)
public class BuildMojo extends AbstractMojo {
    private static final String PROFILE_SUFFIX = ".profile";
    private static final List<String> TAKING_NO_PROFILE = List.of("--instrument", "--interpret", "--quick");

    @Parameter(defaultValue = "${project}", readonly = true)
    private MavenProject project;

    /** The jaot command: a name on the path, or a file. */
    @Parameter(property = "jaot.command", defaultValue = "jaot")
    private String command;

    /** The class to launch. By default the jar's Main-Class. */
    @Parameter(property = "jaot.mainClass")
    private String mainClass;

    /** The name of the project's module. With it, the jar and its dependencies go on the module path. */
    @Parameter(property = "jaot.module")
    private String module;

    /** The dependencies that stay on the class path even so, each as groupId:artifactId. */
    @Parameter(property = "jaot.unnamed")
    private List<String> unnamed = List.of();

    /** The executable to write. */
    @Parameter(defaultValue = "${project.build.directory}/${project.build.finalName}")
    private File output;

    /** What to build for, such as aarch64-linux. Each executable has its target after the output's name. */
    @Parameter(property = "jaot.targets")
    private List<String> targets = List.of();

    /** Whether the jar holds its dependencies, as a shaded one does. One that Spring Boot has repackaged always does. */
    @Parameter(defaultValue = "false")
    private boolean selfContained;

    /** More arguments for jaot build. */
    @Parameter(property = "jaot.options")
    private List<String> options = List.of();

    /** The folder of the project's profiles. A build uses each file there whose name ends in .profile. */
    @Parameter(property = "jaot.profiles", defaultValue = "${project.basedir}/src/main/jaot")
    private File profiles;

    /** Whether to run an instrumented executable first, and keep its profile among the project's. */
    @Parameter(property = "jaot.train", defaultValue = "false")
    private boolean train;

    /** The name of the profile that training writes. Each kind of work can have its own. */
    @Parameter(property = "jaot.trainingName", defaultValue = "training")
    private String trainingName;

    /** The program's arguments in the training run. */
    @Parameter(property = "jaot.trainingArguments")
    private List<String> trainingArguments = List.of();

    /** A command that gives a server work in the training run. The server is stopped when the command ends. */
    @Parameter(property = "jaot.trainingLoad")
    private List<String> trainingLoad = List.of();

    /** The training run is stopped after this long. */
    @Parameter(property = "jaot.trainingSeconds", defaultValue = "600")
    private int trainingSeconds;

    /** Build nothing. */
    @Parameter(property = "jaot.skip", defaultValue = "false")
    private boolean skip;

    @Override
    public void execute() throws MojoFailureException {
        // A parent project may declare the plug-in for its modules.
        if (skip || project.getPackaging().equals("pom")) return;
        if (train) {
            File instrumented = new File(project.getBuild().getDirectory(), output.getName() + "-instrumented");
            build(instrumented, List.of("--instrument"));
            new Training(project.getBasedir(), trainingArguments, trainingLoad, trainingSeconds, getLog())
                    .record(instrumented.toPath(), new File(profiles, trainingName + PROFILE_SUFFIX).toPath());
        }
        if (targets.isEmpty()) build(output, profileOptions());
        for (String target : targets) {
            List<String> moreOptions = new ArrayList<>(profileOptions());
            moreOptions.add("--target=" + target);
            build(new File(output + "-" + target), moreOptions);
        }
    }

    private List<String> profileOptions() {
        File[] files = profiles.listFiles((folder, name) -> name.endsWith(PROFILE_SUFFIX));
        if (files == null || !Collections.disjoint(options, TAKING_NO_PROFILE)) return List.of();
        return Arrays.stream(files).sorted().map(file -> "--profile=" + file).toList();
    }

    private List<String> inputs() throws MojoFailureException {
        File jar = project.getArtifact().getFile();
        if (jar == null || !jar.isFile()) throw new MojoFailureException("there is no jar yet: run mvn package");
        Attributes manifest = manifestOf(jar);
        String main = mainClass != null ? mainClass : manifest.getValue("Main-Class");
        List<Artifact> dependencies = selfContained || manifest.getValue("Start-Class") != null ? List.of()
                : project.getArtifacts().stream().filter(it -> it.getArtifactHandler().isAddedToClasspath()).toList();
        if (module != null) return moduleInputs(jar, dependencies, main);

        if (main == null) throw new MojoFailureException(jar.getName() + " has no Main-Class: set mainClass");
        // Only a jar that is launched by itself has the rest of its manifest obeyed, as with java -jar.
        if (dependencies.isEmpty()) return List.of("--main-class", main, jar.getPath());
        return List.of("--main-class", main, "--class-path", path(List.of(jar), dependencies));
    }

    /** With no main class, the module's descriptor has to name one. */
    private List<String> moduleInputs(File jar, List<Artifact> dependencies, String main) throws MojoFailureException {
        for (String name : unnamed) {
            if (dependencies.stream().map(BuildMojo::nameOf).noneMatch(name::equals)) {
                throw new MojoFailureException("unnamed has " + name + ", which is no run-time dependency");
            }
        }
        var byIsUnnamed = dependencies.stream().collect(Collectors.partitioningBy(it -> unnamed.contains(nameOf(it))));
        List<String> inputs = new ArrayList<>(List.of("--module", main == null ? module : module + "/" + main));
        inputs.addAll(List.of("--module-path", path(List.of(jar), byIsUnnamed.get(false))));
        if (!unnamed.isEmpty()) inputs.addAll(List.of("--class-path", path(List.of(), byIsUnnamed.get(true))));
        return inputs;
    }

    private static String nameOf(Artifact artifact) {
        return artifact.getGroupId() + ":" + artifact.getArtifactId();
    }

    private static String path(List<File> first, List<Artifact> rest) {
        Stream<File> files = Stream.concat(first.stream(), rest.stream().map(Artifact::getFile));
        return files.map(File::getPath).collect(Collectors.joining(File.pathSeparator));
    }

    private static Attributes manifestOf(File jar) throws MojoFailureException {
        try (JarFile file = new JarFile(jar)) {
            return file.getManifest() == null ? new Attributes() : file.getManifest().getMainAttributes();
        } catch (IOException e) {
            throw new MojoFailureException("cannot read " + jar, e);
        }
    }

    private void build(File executable, List<String> moreOptions) throws MojoFailureException {
        List<String> line = new ArrayList<>(List.of(command, "build", "--output", executable.getPath()));
        line.addAll(inputs());
        line.addAll(moreOptions);
        line.addAll(options);
        try (Child jaot = new Child(new ProcessBuilder(line).directory(project.getBasedir()), getLog())) {
            if (jaot.await() != 0) throw new MojoFailureException("jaot failed: " + jaot.error());
        } catch (IOException e) {
            throw new MojoFailureException("cannot run " + command + ": install jaot, or set jaot.command", e);
        }
    }
}
