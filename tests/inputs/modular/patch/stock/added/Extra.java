package stock.added;

public class Extra {}
