module stock {
    requires transitive java.logging;

    exports stock.api;
    exports stock.inner to tax;

    uses stock.api.Rate;
}
