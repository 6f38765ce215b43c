// Preview features of the language and of the library.
// options: --enable-preview -XX:ActiveProcessorCount=3 -XX:MaxDirectMemorySize=1m
import java.nio.ByteBuffer;
import java.util.concurrent.StructuredTaskScope;

public class Preview {
    static final ScopedValue<String> USER = ScopedValue.newInstance();
    static final StableValue<String> GREETING = StableValue.of();

    static String size(long value) {
        return switch (value) {
            case byte small -> "byte " + small;
            case int medium -> "int " + medium;
            default -> "long";
        };
    }

    public static void main(String[] args) throws Exception {
        System.out.println(size(1) + ", " + size(1000) + ", " + size(1L << 40));
        System.out.println(GREETING.orElseSet(() -> "first") + " " + GREETING.orElseSet(() -> "second"));
        System.out.println(ScopedValue.where(USER, "inherited").call(() -> {
            try (var scope = StructuredTaskScope.open()) {
                var user = scope.fork(USER::get);
                var processors = scope.fork(Runtime.getRuntime()::availableProcessors);
                scope.join();
                return user.get() + " " + processors.get();
            }
        }));
        try { ByteBuffer.allocateDirect(2 << 20); } catch (OutOfMemoryError e) { System.out.println("over the limit"); }
    }
}
