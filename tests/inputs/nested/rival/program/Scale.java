package program;

interface Scale {
    default int twice(int value) {
        return -1;
    }

    int apply(int value);
}
