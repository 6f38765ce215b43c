package program;

class Rates {
    static int base() {
        return 1;
    }

    int rounding() {
        return 0;
    }
}
