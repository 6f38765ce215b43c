package stock.inner;

public class Ledger {
    public static int base() {
        return 19;
    }
}
