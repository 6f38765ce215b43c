package program;

class Discount extends Rates implements Scale {
    int share = 2;

    @Override
    public int apply(int value) {
        return value / share + rounding();
    }
}
