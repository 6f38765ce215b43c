class Release {
    static String name() { return "base"; }
}
