import java.util.List;

/** Calls that the tests expect to be inlined, or not. */
class Callers {
    static class Item {
        private int count;
        private Item next;

        int count() { return count; }
        final Item next() { return next; }
        final int countOfThird() { return next().next().count; }
        final int mix(int seed) { return ((seed * 31 + count) ^ (seed >>> 7)) * 17 + (seed << 3) - count / 3 + seed % 5; }
    }

    static int accessors(String text, Item item) { return text.length() + item.countOfThird(); }
    static int getter(Item item) { return item.count(); }
    static int usualReceiver(List<String> list) { return list.size(); }
    static int likely(Item item, int seed) { return item.mix(seed); }

    static int unlikely(Item item, int seed, String text) {
        return seed > 0 && seed < 99 && seed != 7 && seed != 9 ? item.mix(seed) + text.length() : 0;
    }

    static int unlikelyButRepeated(Item item, int seed) {
        for (int i = 0; i < 100; i++) if (seed > 0 && seed < 99 && seed != 7 && seed != 9) seed += item.mix(i);
        return seed;
    }

    static char charAt(String text, int index) { return text.charAt(index); }
    static int literal() { return "caf\u00e9".length() + "\u20ac".hashCode(); }

    static int checked(int number, int low, int high) throws Exception {
        if (number < low || number > high) throw new Exception();
        number = (number * 31 + low) ^ (number >>> 7) * 17 + (high << 3) - low / 3 + high % 5;
        number = (number * 31 + low) ^ (number >>> 7) * 17 + (high << 3) - low / 3 + high % 5;
        return (number * 31 + low) ^ (number >>> 7) * 17 + (high << 3) - low / 3 + high % 5;
    }

    static int passesOn(int number) throws Exception { return checked(number, 0, 9); }

    static int catches(int number) {
        try {
            return checked(number, 0, 9);
        } catch (Exception outside) {
            return 0;
        }
    }

    static void onTheWayToAThrow(Item item) { throw new IllegalStateException("" + item.mix(item.next().count)); }
}
