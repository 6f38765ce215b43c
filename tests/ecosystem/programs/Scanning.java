// ClassGraph: scans the class path and the JDK's modules.
// maven: io.github.classgraph:classgraph:4.8.184
import io.github.classgraph.*;

public class Scanning {
    @Deprecated
    static class Old implements Runnable {
        public void run() {}
    }

    public static void main(String[] args) {
        try (ScanResult own = new ClassGraph().enableAllInfo().acceptPackagesNonRecursive("").scan()) {
            System.out.println(own.getClassesImplementing(Runnable.class).getNames() + " " + own.getClassesWithAnnotation(Deprecated.class).getNames());
        }
        try (ScanResult jdk = new ClassGraph().enableSystemJarsAndModules().enableClassInfo().acceptPackages("java.util.concurrent").scan()) {
            System.out.println(jdk.getClassesImplementing("java.util.concurrent.BlockingQueue").getNames());
        }
    }
}
