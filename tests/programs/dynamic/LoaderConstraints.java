// Two loaders that each have a class of one name must not exchange its instances.
import java.util.Set;
import java.util.function.Supplier;

public class LoaderConstraints {
    public static class Token {
        public long value = 7;
    }

    public static class Host {
        public static Token shared = new Token();

        public static long read(Token token) {
            return token.value;
        }

        public static int count(Token[][] tokens) {
            return tokens == null ? 0 : tokens.length;
        }

        public Token make() {
            return new Token();
        }
    }

    public interface Maker {
        Token make();
    }

    public static class Calls implements Supplier<Object> {
        public Object get() {
            return Host.read(new Token());
        }
    }

    public static class Reads implements Supplier<Object> {
        public Object get() {
            return new Token().value + Host.shared.value;
        }
    }

    /** The constraint comes first, and the class that breaks it later. */
    public static class LoadsLater implements Supplier<Object> {
        public Object get() {
            System.out.println("  counted " + Host.count(null));
            return new Token().value;
        }
    }

    public static class Overrides extends Host implements Supplier<Object> {
        public Token make() {
            return new Token();
        }

        public Object get() {
            return make().value;
        }
    }

    public static class Implements implements Maker, Supplier<Object> {
        public Token make() {
            return new Token();
        }

        public Object get() {
            return make().value;
        }
    }

    static class ChildFirst extends ClassLoader {
        final Set<String> own;

        ChildFirst(Set<String> own) {
            this.own = own;
        }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.contains(name)) return super.loadClass(name, resolve);
            if (findLoadedClass(name) instanceof Class<?> loaded) return loaded;
            try (var in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException exception) {
                throw new ClassNotFoundException(name, exception);
            }
        }
    }

    static Object run(Class<?> plugIn, Set<String> own) throws Exception {
        try {
            return ((Supplier<?>) new ChildFirst(own).loadClass(plugIn.getName()).getConstructor().newInstance()).get();
        } catch (LinkageError error) {
            return error.getClass().getName() + " " + error.getMessage().startsWith("loader constraint violation");
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(Host.shared.value);
        for (var plugIn : new Class<?>[] {Calls.class, Reads.class, LoadsLater.class, Overrides.class, Implements.class}) {
            String name = plugIn.getName();
            System.out.println(name + ", sharing Token: " + run(plugIn, Set.of(name)));
            System.out.println(name + ", with its own: " + run(plugIn, Set.of(name, Token.class.getName())));
        }
    }
}
