import java.io.IOException;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.*;
import java.lang.classfile.instruction.*;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Generates classes from text, for bytecode that javac never emits. A line is one of these, and {@code #} starts a comment:
 *
 * <pre>
 * class NAME VERSION FLAG...
 * extends NAME
 * implements NAME...
 * permits NAME...
 * nest-host NAME
 * nest-members NAME...
 * field NAME DESCRIPTOR FLAG...
 * constant NAME DESCRIPTOR VALUE       a public static final field
 * method NAME DESCRIPTOR FLAG...       followed by its code:
 * LABEL:
 * catch FROM TO HANDLER NAME|any
 * MNEMONIC OPERAND...                  wide forms end in _w, as in iload_w 300
 * </pre>
 *
 * A member is written {@code OWNER NAME DESCRIPTOR}, followed by {@code interface} if its owner is one. A switch lists
 * its default label and then {@code VALUE LABEL} pairs.
 */
final class Assembler {
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|#.*|\\S+");
    private static final Set<String> DECLARATIONS =
            Set.of("extends", "implements", "permits", "nest-host", "nest-members", "field", "constant", "method");

    private final CodeBuilder code;
    private final Map<String, Label> labels = new HashMap<>();

    private Assembler(CodeBuilder code) {
        this.code = code;
    }

    static void assemble(Path source, Path classes) throws IOException {
        List<List<String>> lines = Files.readAllLines(source).stream()
                .map(line -> WORD.matcher(line).results().map(MatchResult::group).filter(word -> !word.startsWith("#")).toList())
                .filter(words -> !words.isEmpty())
                .toList();
        for (var section : sections(lines, Set.of("class"))) {
            List<String> header = section.getFirst();
            byte[] bytes = ClassFile.of().build(type(header.get(1)), builder -> {
                int major = Integer.parseInt(header.get(2));
                builder.withVersion(major, major == ClassFile.JAVA_1_VERSION ? 3 : 0).withFlags(flags(header));
                for (var member : sections(rest(section, 1), DECLARATIONS)) {
                    declare(builder, member.getFirst(), rest(member, 1));
                }
            });
            Path file = classes.resolve(header.get(1) + ".class");
            Files.createDirectories(file.getParent());
            Files.write(file, bytes);
        }
    }

    /** Splits the lines before each that starts with one of the keywords. */
    private static List<List<List<String>>> sections(List<List<String>> lines, Set<String> keywords) {
        List<List<List<String>>> sections = new ArrayList<>();
        for (var line : lines) {
            if (keywords.contains(line.getFirst())) sections.add(new ArrayList<>());
            sections.getLast().add(line);
        }
        return sections;
    }

    private static void declare(ClassBuilder builder, List<String> header, List<List<String>> body) {
        String name = header.get(1);
        switch (header.getFirst()) {
            case "extends" -> builder.withSuperclass(type(name));
            case "implements" -> builder.withInterfaceSymbols(types(rest(header, 1)));
            case "permits" -> builder.with(PermittedSubclassesAttribute.ofSymbols(types(rest(header, 1))));
            case "nest-host" -> builder.with(NestHostAttribute.of(type(name)));
            case "nest-members" -> builder.with(NestMembersAttribute.ofSymbols(types(rest(header, 1))));
            case "field" -> builder.withField(name, ClassDesc.ofDescriptor(header.get(2)), flags(header));
            case "constant" -> builder.withField(name, ClassDesc.ofDescriptor(header.get(2)), field -> field
                    .withFlags(AccessFlag.PUBLIC, AccessFlag.STATIC, AccessFlag.FINAL)
                    .with(ConstantValueAttribute.of(constant(header.get(3)))));
            default -> builder.withMethod(name, MethodTypeDesc.ofDescriptor(header.get(2)), flags(header), method -> {
                if (!body.isEmpty()) method.withCode(code -> body.forEach(new Assembler(code)::line));
            });
        }
    }

    private static List<ClassDesc> types(List<String> names) {
        return names.stream().map(Assembler::type).toList();
    }

    private void line(List<String> words) {
        String first = words.getFirst();
        if (first.endsWith(":")) {
            code.labelBinding(label(first.substring(0, first.length() - 1)));
        } else if (first.equals("catch")) {
            var caught = Optional.of(words.get(4)).filter(name -> !name.equals("any"));
            code.exceptionCatch(label(words.get(1)), label(words.get(2)), label(words.get(3)),
                    caught.map(name -> code.constantPool().classEntry(type(name))));
        } else {
            instruction(Opcode.valueOf(first.toUpperCase(Locale.ROOT)), rest(words, 1));
        }
    }

    private void instruction(Opcode opcode, List<String> operands) {
        String first = operands.isEmpty() ? null : operands.getFirst();
        switch (opcode.kind()) {
            case LOAD -> code.with(LoadInstruction.of(opcode, slot(opcode, first)));
            case STORE -> code.with(StoreInstruction.of(opcode, slot(opcode, first)));
            case INCREMENT -> code.iinc(Integer.parseInt(first), Integer.parseInt(operands.get(1)));
            case CONSTANT -> {
                if (first == null) code.with(ConstantInstruction.ofIntrinsic(opcode));
                else code.loadConstant(constant(first));
            }
            case BRANCH -> code.branch(opcode, label(first));
            case LOOKUP_SWITCH -> code.lookupswitch(label(first), cases(operands));
            case TABLE_SWITCH -> code.tableswitch(label(first), cases(operands));
            case DISCONTINUED_JSR -> code.with(DiscontinuedInstruction.JsrInstruction.of(opcode, label(first)));
            case DISCONTINUED_RET -> code.with(DiscontinuedInstruction.RetInstruction.of(opcode, Integer.parseInt(first)));
            case FIELD_ACCESS -> code.fieldAccess(opcode, type(first), operands.get(1), ClassDesc.ofDescriptor(operands.get(2)));
            case INVOKE -> code.invoke(opcode, type(first), operands.get(1), MethodTypeDesc.ofDescriptor(operands.get(2)),
                    opcode == Opcode.INVOKEINTERFACE || operands.contains("interface"));
            case NEW_OBJECT -> code.new_(type(first));
            case NEW_PRIMITIVE_ARRAY -> code.newarray(TypeKind.valueOf(first.toUpperCase(Locale.ROOT)));
            case NEW_REF_ARRAY -> code.anewarray(type(first));
            case NEW_MULTI_ARRAY -> code.multianewarray(type(first), Integer.parseInt(operands.get(1)));
            case TYPE_CHECK -> code.with(TypeCheckInstruction.of(opcode, type(first)));
            case ARRAY_LOAD -> code.with(ArrayLoadInstruction.of(opcode));
            case ARRAY_STORE -> code.with(ArrayStoreInstruction.of(opcode));
            case STACK -> code.with(StackInstruction.of(opcode));
            case CONVERT -> code.with(ConvertInstruction.of(opcode));
            case OPERATOR -> code.with(OperatorInstruction.of(opcode));
            case MONITOR -> code.with(MonitorInstruction.of(opcode));
            case RETURN -> code.with(ReturnInstruction.of(opcode));
            case THROW_EXCEPTION -> code.athrow();
            case NOP -> code.nop();
            case INVOKE_DYNAMIC -> throw new IllegalArgumentException("invokedynamic has no text form");
        }
    }

    private Label label(String name) {
        return labels.computeIfAbsent(name, _ -> code.newLabel());
    }

    private List<SwitchCase> cases(List<String> operands) {
        List<SwitchCase> cases = new ArrayList<>();
        for (int i = 1; i < operands.size(); i += 2) {
            cases.add(SwitchCase.of(Integer.parseInt(operands.get(i)), label(operands.get(i + 1))));
        }
        return cases;
    }

    /** The operand, or else the digit that ends a mnemonic such as {@code iload_2}. */
    private static int slot(Opcode opcode, String operand) {
        return Integer.parseInt(operand != null ? operand : opcode.name().substring(opcode.name().length() - 1));
    }

    /** A Java literal, or the name of a class. */
    private static ConstantDesc constant(String literal) {
        String unsuffixed = literal.substring(0, literal.length() - 1);
        if (literal.startsWith("\"")) return unsuffixed.substring(1);
        if (!literal.matches("-?\\d.*")) return type(literal);
        if (literal.endsWith("L")) return Long.valueOf(unsuffixed);
        if (literal.endsWith("f")) return Float.valueOf(literal);
        if (literal.contains(".")) return Double.valueOf(literal);
        return Integer.valueOf(literal);
    }

    private static ClassDesc type(String name) {
        return name.startsWith("[") ? ClassDesc.ofDescriptor(name) : ClassDesc.ofInternalName(name);
    }

    private static int flags(List<String> header) {
        return rest(header, 3).stream().mapToInt(flag -> AccessFlag.valueOf(flag.toUpperCase(Locale.ROOT)).mask()).sum();
    }

    private static <T> List<T> rest(List<T> list, int from) {
        return list.subList(from, list.size());
    }
}
