import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.*;

/** Uses each kind of reflection many times, also on a class that it defines, and the natives that servers call most. */
public class Reflecting implements Cloneable {
    public interface Scale { double apply(String name, int weight); }

    public static class Target {
        public static volatile long total;
        public static double mix(long one, double other) { return one + other; }
    }

    static final AtomicIntegerFieldUpdater<Reflecting> COUNT = AtomicIntegerFieldUpdater.newUpdater(Reflecting.class, "count");
    static final AtomicReferenceFieldUpdater<Reflecting, CharSequence> LABEL =
            AtomicReferenceFieldUpdater.newUpdater(Reflecting.class, CharSequence.class, "label");

    volatile int count;
    volatile CharSequence label;

    public Reflecting(CharSequence label) { this.label = label; }

    public static void main(String[] args) throws Exception {
        Class<?> defined = new ClassLoader(null) {
            Class<?> define() throws Exception {
                try (InputStream in = Reflecting.class.getResourceAsStream("Reflecting$Target.class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(null, bytes, 0, bytes.length);
                }
            }
        }.define();
        Method mix = defined.getMethod("mix", long.class, double.class), size = List.class.getMethod("size");
        Constructor<Reflecting> constructor = Reflecting.class.getConstructor(CharSequence.class);
        Field total = defined.getField("total"), label = Reflecting.class.getDeclaredField("label");
        Scale scale = (Scale) Proxy.newProxyInstance(Scale.class.getClassLoader(), new Class<?>[] {Scale.class},
                (proxy, method, arguments) -> mix.invoke(null, arguments[1], 0.5f));
        ByteBuffer buffer = ByteBuffer.allocateDirect(64);
        double sum = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            Reflecting made = (Reflecting) constructor.newInstance(args[0].intern()).clone();
            label.set(made, label.get(made));
            total.set(null, total.getLong(null) + COUNT.incrementAndGet(made));
            sum += scale.apply("name", round) + (int) size.invoke(List.of(LABEL.getAndSet(made, "other")));
            sum += Array.getLength(Array.newInstance(defined.getSuperclass(), 2));

            new WeakReference<>(made).clear();
            buffer.put(0, new byte[64]);
            if (made.hashCode() == 0 || System.currentTimeMillis() < 0 || Instant.now().getNano() < 0) sum++;
        }
        System.out.println(sum + " " + total.get(null));
    }
}
