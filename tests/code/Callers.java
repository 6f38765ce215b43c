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

    static void onTheWayToAThrow(Item item) { throw new IllegalStateException("" + item.mix(item.next().count)); }
}
