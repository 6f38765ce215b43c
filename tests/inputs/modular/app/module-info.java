module app {
    requires plain;
    requires stock;
    requires static spare;
}
