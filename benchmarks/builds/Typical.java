import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Prints what programs have in common in their use of the JDK, in the form of compiler/src/environment/typical.txt.
 * Its arguments come in pairs: a profile, and the class path of the program that wrote it. Only the JDK's classes are
 * ever named in the result, and each program counts the same however long it ran.
 */
public class Typical {
    /** A class is busy if it has the one share of all the blocks that a program ran, or the other in two programs. */
    private static final double MIN_LONE_SHARE = 0.03;
    private static final double MIN_COMMON_SHARE = 0.002;
    /** A call takes part in the vote on receivers if it ran this often. */
    private static final long MIN_CALLS = 2_000;
    /** A type's receivers are listed if this many programs call it, and a receiver if it has this share of the vote. */
    private static final int MIN_PROGRAMS = 4;
    private static final double MIN_RECEIVER_SHARE = 0.05;
    /** A block is rare if enough programs called its method often, and came there in less than this share of the calls. */
    private static final int MIN_CALLERS = 2;
    private static final double MAX_RARE_SHARE = 0.03;

    private final Set<String> busy = new TreeSet<>();
    private final Set<String> noticed = new TreeSet<>();
    private final Map<String, List<Votes>> receivers = new TreeMap<>();
    /** For each program that called a method often, its counts by bytecode index, each over the number of calls. */
    private final Map<Method, List<Map<Integer, Double>>> blockShares = new HashMap<>();

    /** One program's calls on one type. Each call has one vote, which it divides among its receivers. */
    private static final class Votes {
        int calls;
        final Map<String, Double> byClass = new HashMap<>();
    }

    private record Method(String owner, String name, String descriptor) {}

    private record Site(Method method, int bci) {}

    public static void main(String[] arguments) throws IOException {
        Typical typical = new Typical();
        for (int pair = 0; pair < arguments.length; pair += 2) {
            List<URL> classPath = new ArrayList<>();
            for (String entry : arguments[pair + 1].split(File.pathSeparator)) {
                classPath.add(Path.of(entry).toUri().toURL());
            }
            try (var loader = new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                typical.add(Path.of(arguments[pair]), loader);
            }
        }
        typical.print();
    }

    private void add(Path profile, ClassLoader loader) throws IOException {
        Map<String, Long> blocks = new HashMap<>();
        Map<Site, Map<String, Long>> sites = new HashMap<>();
        Map<Method, Long> calls = new HashMap<>();
        Map<Method, Map<Integer, Double>> counts = new HashMap<>();
        Method method = null;
        for (String line : Files.readAllLines(profile)) {
            String[] fields = line.split("\t");
            switch (fields[0]) {
                case "method" -> method = new Method(fields[1], fields[2], fields[3]);
                case "entry" -> calls.put(method, Long.parseLong(fields[2]));
                case "block" -> {
                    blocks.merge(method.owner().split("\\$")[0], Long.parseLong(fields[2]), Long::sum);
                    counts.computeIfAbsent(method, _ -> new HashMap<>())
                            .put(Integer.parseInt(fields[1]), Double.parseDouble(fields[2]));
                }
                case "receiver" -> {
                    Site site = new Site(method, Integer.parseInt(fields[1]));
                    sites.computeIfAbsent(site, _ -> new HashMap<>()).put(fields[3], Long.parseLong(fields[2]));
                }
                default -> {}
            }
        }
        long total = sum(blocks);
        blocks.forEach((name, count) -> {
            if (count < MIN_COMMON_SHARE * total || !isLibrary(name)) return;
            if (!noticed.add(name) || count >= MIN_LONE_SHARE * total) busy.add(name);
        });

        counts.forEach((counted, shares) -> {
            long entered = calls.getOrDefault(counted, 0L);
            if (entered < MIN_CALLS || !isLibrary(counted.owner())) return;
            shares.replaceAll((_, count) -> count / entered);
            blockShares.computeIfAbsent(counted, _ -> new ArrayList<>()).add(shares);
        });

        Map<String, Votes> votes = new HashMap<>();
        for (var site : sites.entrySet()) {
            InvokeInstruction call = sum(site.getValue()) >= MIN_CALLS ? callAt(site.getKey(), loader) : null;
            if (call != null && isLibrary(call.owner().asInternalName())) {
                vote(votes, call, site.getValue());
            }
        }
        votes.forEach((type, cast) -> receivers.computeIfAbsent(type, _ -> new ArrayList<>()).add(cast));
    }

    private static void vote(Map<String, Votes> votes, InvokeInstruction call, Map<String, Long> seen) {
        String type = call.owner().asInternalName(), name = call.name().stringValue();
        // One program's functions say nothing about another's.
        if (type.startsWith("java/util/function/")) return;
        // Every object has Object's methods, and what is hashed is not what is printed.
        Votes cast = votes.computeIfAbsent(type.equals("java/lang/Object") ? type + "." + name : type, _ -> new Votes());
        cast.calls++;
        double calls = sum(seen);
        seen.forEach((receiver, count) -> {
            if (isLibrary(receiver)) cast.byClass.merge(receiver, count / calls, Double::sum);
        });
    }

    private void print() throws IOException {
        System.out.println("# Recorded by `make typical`. See typical.rs.");
        busy.forEach(name -> System.out.println("busy " + name));
        receivers.forEach((type, programs) -> {
            if (programs.size() < MIN_PROGRAMS) return;
            // A program with many such calls says more than one with few, but not in proportion.
            double weights = programs.stream().mapToDouble(votes -> Math.sqrt(votes.calls)).sum();
            Map<String, Double> shares = new TreeMap<>();
            for (Votes votes : programs) {
                double scale = Math.sqrt(votes.calls) / weights / votes.calls;
                votes.byClass.forEach((name, share) -> shares.merge(name, share * scale, Double::sum));
            }
            shares.entrySet().stream()
                    .filter(share -> share.getValue() >= MIN_RECEIVER_SHARE)
                    .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                    .forEach(it -> System.out.printf(Locale.ROOT, "receiver %s %s %.2f%n", type, it.getKey(), it.getValue()));
        });
        printRareBlocks();
    }

    private void printRareBlocks() throws IOException {
        Set<String> lines = new TreeSet<>();
        for (var entry : blockShares.entrySet()) {
            Method method = entry.getKey();
            if (entry.getValue().size() < MIN_CALLERS) continue;
            CodeAttribute code = codeOf(method, ClassLoader.getPlatformClassLoader());
            String rare = blockStarts(code).stream()
                    .filter(bci -> meanShare(entry.getValue(), bci) < MAX_RARE_SHARE)
                    .map(bci -> " " + bci)
                    .collect(Collectors.joining());
            if (rare.isEmpty()) continue;
            lines.add(String.join(" ", "rare", method.owner(), method.name(), method.descriptor(), code.codeLength() + rare));
        }
        lines.forEach(System.out::println);
    }

    private static double meanShare(List<Map<Integer, Double>> programs, int bci) {
        return programs.stream().mapToDouble(shares -> Math.min(1, shares.getOrDefault(bci, 0.0))).sum() / programs.size();
    }

    /** The two places that each conditional branch leads to. */
    private static Set<Integer> blockStarts(CodeAttribute code) {
        Set<Integer> starts = new TreeSet<>();
        instructions(code).forEach((bci, instruction) -> {
            if (instruction instanceof BranchInstruction branch && branch.opcode() != Opcode.GOTO) {
                starts.addAll(List.of(code.labelToBci(branch.target()), bci + branch.sizeInBytes()));
            }
        });
        return starts;
    }

    private static InvokeInstruction callAt(Site site, ClassLoader loader) throws IOException {
        CodeAttribute code = codeOf(site.method(), loader);
        return code != null && instructions(code).get(site.bci()) instanceof InvokeInstruction call ? call : null;
    }

    private static Map<Integer, Instruction> instructions(CodeAttribute code) {
        Map<Integer, Instruction> instructions = new HashMap<>();
        int bci = 0;
        for (CodeElement element : code) {
            if (!(element instanceof Instruction instruction)) continue;
            instructions.put(bci, instruction);
            bci += instruction.sizeInBytes();
        }
        return instructions;
    }

    /** Null if the class has no file, as is so for those that stand in for lambdas. */
    private static CodeAttribute codeOf(Method wanted, ClassLoader loader) throws IOException {
        try (InputStream file = loader.getResourceAsStream(wanted.owner() + ".class")) {
            if (file == null) return null;
            for (MethodModel method : ClassFile.of().parse(file.readAllBytes()).methods()) {
                if (!method.methodName().equalsString(wanted.name())) continue;
                if (!method.methodType().equalsString(wanted.descriptor())) continue;
                return method.findAttribute(Attributes.code()).orElseThrow();
            }
        }
        return null;
    }

    private static boolean isLibrary(String name) {
        URL file = ClassLoader.getPlatformClassLoader().getResource(name + ".class");
        return file != null && file.getPath().startsWith("/java.base/");
    }

    private static long sum(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
