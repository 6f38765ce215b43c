package parts;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Classes that no code refers to. Their names say what gives each away, if anything does. */
public class Parts {
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Component {}

    @Component
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Service {
        Class<?> imports();
    }

    @Target({ElementType.METHOD, ElementType.PARAMETER})
    @Retention(RetentionPolicy.RUNTIME)
    public @interface MayBeNull {}

    @Service(imports = Imported.class)
    public static class Annotated {
        public Object work() { return 1; }
    }

    public static class Conditional {
        public Object work() { return 2; }
    }

    public static class Configured {
        public Object work() { return 3; }
    }

    public static class Imported {
        public Object work() { return 4; }
    }

    public static class Listed {
        public Object work() { return 5; }
    }

    public static class OldFormat {
        public Object work() { return 6; }
    }

    public static class SqlDriver {
        public Object work() { return 7; }
    }

    public static class Superclass {
        public Object work() { return 8; }
    }

    public static class Nullable {
        @MayBeNull public Object work() { return 9; }
    }

    public static class Unhinted {
        public Object work() { return 10; }
    }

    public static class UnmetCondition {
        public Object work() { return 11; }
    }

    public static class Subclass extends Superclass {}
}
