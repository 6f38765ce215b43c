class Release {
    static String name() { return "newer"; }
}
