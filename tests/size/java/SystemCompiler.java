import javax.tools.ToolProvider;

/** Finds javac without naming it. */
public class SystemCompiler {
    public static void main(String[] args) {
        System.out.println(ToolProvider.getSystemJavaCompiler().name());
    }
}
