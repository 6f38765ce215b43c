package tax;

public class Standard implements stock.api.Rate {
    public int percent() {
        return stock.inner.Ledger.base();
    }
}
