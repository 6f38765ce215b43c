package program;

/** Another release of the class, with other answers and another layout. */
class Rates {
    long rounding = 5;

    static int base() {
        return 100;
    }

    long unused() {
        return -1;
    }

    int rounding() {
        return (int) rounding;
    }
}
