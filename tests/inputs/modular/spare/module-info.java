module spare {
    exports spare;
}
