import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.IntSupplier;

/** A class with a little of everything, for {@link Mutants} to damage. */
public class Specimen<T extends Comparable<T>> implements Cloneable {
    public static final long LIMIT = 1L << 40;
    private final double[][] grid;
    protected volatile T best;

    Specimen(int size) {
        this(size > 2 ? new double[size][3] : null);
    }

    private Specimen(double[][] grid) {
        this.grid = grid;
    }

    @Deprecated
    T choose(List<? extends T> items) {
        for (T item : items) best = best == null || item.compareTo(best) > 0 ? item : best;
        return best;
    }

    static long read(Closeable source, Object key, long total) throws IOException {
        try (source) {
            return switch (key) {
                case Integer number when number > 3 -> total / number;
                case String text -> total << text.length();
                default -> throw new IOException("no " + key);
            };
        } catch (ArithmeticException | IllegalStateException _) {
            return LIMIT;
        }
    }

    IntSupplier count(char kind) throws CloneNotSupportedException {
        synchronized (super.clone()) {
            float weight = switch (kind) {
                case 'a' -> 1.5f;
                case 'z' -> (float) grid[0][kind & 1]++;
                default -> 0;
            };
            return () -> (int) weight + grid.length;
        }
    }
}
