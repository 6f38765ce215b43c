// What the optimiser concludes from types, ranges and earlier loads, with a case on each side of each conclusion.

import java.util.function.Supplier;

public class Deductions {
    interface Pet {}

    static class Animal {
        int legs;
        Animal friend;
    }

    static class Cat extends Animal {}

    static class Dog extends Animal implements Pet {}

    static class HouseCat extends Cat implements Pet {}

    static final int[] EDGES = {Integer.MIN_VALUE, Integer.MIN_VALUE + 1, -9, -8, -1, 0, 1, 3, 7, 8, 57, Integer.MAX_VALUE};

    static void show(String name, Supplier<Object> action) {
        try {
            System.out.println(name + ": " + action.get());
        } catch (RuntimeException e) {
            System.out.println(name + ": " + e.getClass().getName());
        }
    }

    static String merged(boolean which, Cat cat, Dog dog) {
        Object either = which ? cat : dog;
        return (either instanceof Animal) + " " + (either instanceof Pet) + " " + (either instanceof Dog);
    }

    static int afterCast(Object object) {
        Animal animal = (Animal) object;
        return (object instanceof Animal ? 10 : 20) + animal.legs;
    }

    static String sameElement(Object[] array) {
        Object first = array[0];
        String before = first instanceof Dog ? "dog" : "other";
        return array instanceof Dog[] dogs ? before + " " + (dogs[0] instanceof Pet) : before + " " + (first instanceof Pet);
    }

    static int stored(Animal[] array, Animal animal) {
        Animal[] own = new Animal[1];
        own[0] = animal;
        array[0] = animal;
        return own.length;
    }

    static boolean sameClass(Object one, Object other) {
        return one.getClass() == other.getClass() && one.getClass() != Cat.class;
    }

    static int chain(Animal animal) {
        int legs = 0;
        do {
            legs += animal.legs;
        } while ((animal = animal.friend) != null);
        return legs;
    }

    static int masked(int[] table, int hash) {
        return table[(table.length - 1) & hash];
    }

    static int remainder(int[] table, int hash) {
        return table[hash % table.length];
    }

    static String wrapping(int x) {
        return (x < x + 1) + " " + (x - 1 < x) + " " + (Math.abs(x) >= 0) + " " + (x > 0 && x * 2 > 0) + " " + (x >>> 1 >= 0)
            + " " + (x >= '0' && x <= '9') + " " + (byte) (x & 255) + " " + (x < 3 ? x : 3) + " " + (x < 3 ? 3 : x);
    }

    static String divided(int x) {
        long wide = x * 4294967297L;
        return x / 8 + " " + x % 8 + " " + x / 7 + " " + x % -7 + " " + x / -10 + " " + x / Integer.MIN_VALUE + " "
            + x / Integer.MAX_VALUE + " " + (x >= 0 ? x / 8 + x % 8 : 0) + " " + wide / 10 + " " + wide % 1000 + " " + wide / -4;
    }

    static int aliased(Animal one, Animal other, boolean writes) {
        int before = one.legs;
        if (writes) {
            other.legs += 5;
        }
        Animal fresh = new Animal();
        fresh.legs = 100;
        other.friend = fresh;
        return before * 1000 + one.legs;
    }

    static int blank(Animal holder, boolean writes) {
        Animal fresh = new Animal();
        Animal either = writes ? fresh : holder;
        either.legs = 3;
        int seen = fresh.legs;
        fresh.legs = 0;
        holder.friend = fresh;
        return seen * 10 + holder.friend.legs;
    }

    static Animal find(Animal[] animals, int legs) {
        for (Animal animal : animals) {
            if (animal == null || animal.legs == legs) {
                return animal;
            }
        }
        return null;
    }

    static int threaded(Animal[] animals, int legs) {
        Animal found = find(animals, legs);
        return found == null ? -1 : found.legs;
    }

    // In a profile, each of these branches goes both ways. The call keeps the loop from being LLVM's.
    static long selected(Animal one, Animal other) {
        long sum = 0;
        int seed = 1, zeroed = 0;
        for (int i = 0; i < 200; i++) {
            seed = seed * 1103515245 + 12345;
            int bits = seed >> 16;
            sum += (bits & 1) == 0 ? bits + 1 : bits >> 2;
            zeroed += bits < 0 ? 0 : bits;
            sum ^= (bits & 2) != 0 ? 1L << 40 : 0;
            Animal either = (bits & 4) != 0 ? one : other;
            sum += either.legs;
            one.friend = (bits & 8) != 0 ? null : new Cat();
            sum += chain(one);
            Thread.yield();
        }
        return sum + zeroed;
    }

    static Animal with(int legs, Animal friend) {
        Animal animal = new Dog();
        animal.legs = legs;
        animal.friend = friend;
        return animal;
    }

    public static void main(String[] arguments) {
        show("cat", () -> merged(true, new Cat(), null));
        show("house cat", () -> merged(true, new HouseCat(), null));
        show("dog", () -> merged(false, null, new Dog()));
        show("neither", () -> merged(false, new Cat(), null));
        for (Object object : new Object[] {new Cat(), null, "text"}) {
            show("after a cast", () -> afterCast(object));
        }
        for (Object[] array : new Object[][] {new Dog[] {new Dog()}, new Dog[1], {"text"}, {new Dog()}}) {
            show("same element", () -> sameElement(array));
        }
        show("fits", () -> stored(new Dog[1], new Dog()));
        show("does not fit", () -> stored(new Dog[1], new Cat()));
        show("classes", () -> sameClass(new Dog(), new Dog()) + " " + sameClass(new Dog(), new Cat()) + " " + sameClass(new Cat(), new Cat()));
        show("chain", () -> chain(with(4, with(2, null))));
        show("no chain", () -> chain(null));
        for (int[] table : new int[][] {{}, {5, 6, 7, 8}}) {
            for (int hash : new int[] {-3, 0, 6}) {
                show("masked", () -> masked(table, hash));
                show("remainder", () -> remainder(table, hash));
            }
        }
        for (int x : EDGES) {
            System.out.println(x + ": " + wrapping(x) + " / " + divided(x));
        }
        for (boolean writes : new boolean[] {false, true}) {
            Animal one = with(4, null);
            show("apart", () -> aliased(one, with(2, null), writes));
            show("aliased", () -> aliased(one, one, writes));
            show("blank", () -> blank(one, writes));
        }
        show("selected", () -> selected(with(4, null), with(2, null)));
        Animal[] animals = {with(2, null), with(4, null), null, with(6, null)};
        show("threaded", () -> threaded(animals, 4) + " " + threaded(animals, 6) + " " + threaded(new Animal[0], 2));
    }
}
