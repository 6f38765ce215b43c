// Guice and Kryo: subclasses and accessors that are generated at run time.
// maven: com.google.inject:guice:7.0.0
// maven: com.esotericsoftware:kryo:5.7.1
import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.*;
import com.google.inject.*;
import com.google.inject.matcher.Matchers;
import java.util.*;

public class Wiring {
    record Line(String item, List<Integer> sizes) {}

    public static class Archive {
        @Inject Kryo kryo;

        public Object copy(Object value) {
            var bytes = new Output(64, -1);
            kryo.setRegistrationRequired(false);
            kryo.writeClassAndObject(bytes, value);
            return kryo.readClassAndObject(new Input(bytes.toBytes()));
        }
    }

    public static void main(String[] args) {
        Injector injector = Guice.createInjector(binder -> binder.bindInterceptor(Matchers.only(Archive.class), Matchers.any(), call -> {
            System.out.println("calling " + call.getMethod().getName());
            return call.proceed();
        }));
        System.out.println(injector.getInstance(Archive.class).copy(new TreeMap<>(Map.of(7, new Line("tea", List.of(1, 2))))));
    }
}
