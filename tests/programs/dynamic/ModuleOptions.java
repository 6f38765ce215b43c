// options: --add-opens java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED
// options: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED --add-exports java.base/sun.nio.ch=java.sql
// options: --add-reads java.logging=java.sql --add-modules java.sql
import java.lang.invoke.MethodHandles;
import java.util.concurrent.Callable;

public class ModuleOptions {
    static void attempt(String name, Callable<?> use) {
        try {
            System.out.println(name + ": " + use.call());
        } catch (Exception | LinkageError failure) {
            System.out.println(name + ": " + failure.toString().replaceAll("@(0x)?\\p{XDigit}+", "@"));
        }
    }

    static boolean pry(Class<?> owner, String name) throws Exception {
        owner.getDeclaredField(name).setAccessible(true);
        return true;
    }

    public static void main(String[] args) {
        attempt("opened", () -> pry(java.util.ArrayList.class, "size"));
        attempt("opened with =", () -> pry(java.io.File.class, "path"));
        attempt("closed", () -> pry(String.class, "value"));
        attempt("only exported", () -> pry(Class.forName("jdk.internal.misc.VM"), "initLevel"));
        attempt("lookup, opened", () -> MethodHandles.privateLookupIn(java.util.HashMap.class, MethodHandles.lookup()));
        attempt("lookup, closed", () -> MethodHandles.privateLookupIn(Thread.class, MethodHandles.lookup()));
        attempt("linked, exported", () -> Insider.exported());
        attempt("linked, concealed", () -> Insider.concealed());

        Module base = Object.class.getModule(), sql = java.sql.Date.class.getModule();
        attempt("qualified", () -> base.isExported("sun.nio.ch", sql) + " " + base.isExported("sun.nio.ch", Insider.class.getModule()));
        attempt("reads", () -> java.util.logging.Level.class.getModule().canRead(sql));
        attempt("hidden property", () -> System.getProperty("jdk.module.addopens.0"));
    }
}
