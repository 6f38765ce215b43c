package stock.api;

import java.util.List;
import java.util.ServiceLoader;

public interface Rate {
    int percent();

    static List<Integer> all() {
        return ServiceLoader.load(Rate.class).stream().map(provider -> provider.get().percent()).toList();
    }
}
