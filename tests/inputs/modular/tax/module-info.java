module tax {
    requires stock;

    provides stock.api.Rate with tax.Standard;
}
