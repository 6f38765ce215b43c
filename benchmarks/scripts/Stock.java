// Clojure: applies deliveries and sales to persistent maps, through a multimethod.
// maven: org.clojure:clojure:1.12.7
import clojure.java.api.Clojure;
import clojure.lang.IFn;

public class Stock {
    static final IFn SCRIPT = (IFn) Clojure.var("clojure.core", "load-string").invoke("""
        (defmulti book (fn [_ event] (:kind event)))
        (defmethod book :delivery [stock {:keys [shelf part amount]}] (update-in stock [shelf part] (fnil + 0) amount))
        (defmethod book :sale [stock {:keys [shelf part amount]}]
          (if (>= (get-in stock [shelf part] 0) amount) (update-in stock [shelf part] - amount) stock))
        (fn [seed]
          (let [random (java.util.Random. (long seed))
                pick (fn [bound] (.nextInt random (int bound)))
                event #(hash-map :kind ([:delivery :sale] (pick 2)) :shelf (pick 40) :part (str "part-" (pick 200)) :amount (inc (pick 9)))
                stock (reduce book {} (repeatedly 30000 event))]
            (->> (vals stock) (mapcat seq) (filter (comp pos? val)) (sort-by (juxt val key)) (partition-by val) (map count) hash long)))
        """);

    static long run(int seed) {
        return (Long) SCRIPT.invoke(seed);
    }
}
