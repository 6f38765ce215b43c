// ANTLR: generates a parser from a grammar.
// maven: org.antlr:antlr4:4.13.2
import java.nio.file.*;

public class Grammars {
    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("Sums.g4"), """
            grammar Sums;
            sum: sum ('*' | '/') sum | sum ('+' | '-') sum | '(' sum ')' | NUMBER | NAME;
            NUMBER: [0-9]+; NAME: [\\p{Letter}]+; SPACE: [ \\t]+ -> skip;
            """);
        new org.antlr.v4.Tool(new String[] {"-visitor", "Sums.g4"}).processGrammarsOnCommandLine();
        System.out.println(Files.readString(Path.of("SumsParser.java")).hashCode() + " " + Files.readString(Path.of("SumsLexer.java")).hashCode());
    }
}
