// Checks which packages the class loaders list: those of the classes in use, and no null for a proxy's.
import java.lang.reflect.Proxy;
import java.util.*;

public class Packages {
    static void show(String label, Object value) { System.out.println(label + ": " + value); }

    static List<String> among(Package[] packages) {
        var wanted = Set.of("", "parts", "java.lang", "java.sql", "absent");
        return Arrays.stream(packages).map(Package::getName).filter(wanted::contains).sorted().toList();
    }

    @Deprecated
    @SuppressWarnings("deprecation")
    public static void main(String[] args) throws Exception {
        ClassLoader application = ClassLoader.getSystemClassLoader(), platform = ClassLoader.getPlatformClassLoader();
        show("in use", parts.Part.count() + " " + java.sql.JDBCType.valueOf("DATE"));
        show("by name", application.getDefinedPackage("parts") + ", " + Package.getPackage("java.sql"));
        show("the same one", application.getDefinedPackage("parts") == parts.Part.class.getPackage());
        show("of a class of the JDK", String.class.getPackage().getName());
        show("not theirs", platform.getDefinedPackage("parts") + " " + application.getDefinedPackage("java.sql"));
        show("nobody's", Package.getPackage("absent") + " " + platform.getDefinedPackage("java/sql"));
        try { application.getDefinedPackage(null); } catch (NullPointerException e) { show("null", e.getMessage()); }
        show("the application's", among(application.getDefinedPackages()));
        show("the platform's", among(platform.getDefinedPackages()));

        ClassLoader own = new ClassLoader(null) {};
        for (ClassLoader loader : Arrays.asList(null, platform, application, own)) {
            Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        }
        Packages.class.getMethod("main", String[].class).getAnnotations();
        show("all, after proxies", among(Package.getPackages()));
        show("a proxy's", own.getDefinedPackages().length);
    }
}
