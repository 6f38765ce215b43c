package program;

interface Scale {
    int apply(int value);
}
