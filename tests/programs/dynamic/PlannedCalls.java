// Checks reflective calls on each side of what compiled code does itself: registers and the stack, each way of finding
// the method, classes that are not initialised yet or are defined at run time, callers, fields and virtual threads.
import java.io.InputStream;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

public class PlannedCalls {
    static String inRegisters(
            int p0, double p1, String p2, long p3, float p4, int p5, double p6, String p7, long p8, float p9, int p10,
            double p11, String p12, long p13, float p14, int p15, double p16, String p17, long p18,
            float p19) {
        return List.of(p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19).toString();
    }
    static String onStack(
            int p0, double p1, String p2, long p3, float p4, int p5, double p6, String p7, long p8, float p9, int p10,
            double p11, String p12, long p13, float p14, int p15, double p16, String p17, long p18,
            float p19, int p20, double p21, String p22, long p23, float p24, int p25, double p26,
            String p27, long p28, float p29, int p30, double p31, String p32, long p33, float p34, int p35,
            double p36, String p37, long p38, float p39, int p40, double p41, String p42, long p43) {
        return List.of(p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19,
                p20, p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31, p32, p33, p34,
                p35, p36, p37, p38, p39, p40, p41, p42, p43).toString();
    }
    static String tooMany(
            int p0, double p1, String p2, long p3, float p4, int p5, double p6, String p7, long p8, float p9, int p10,
            double p11, String p12, long p13, float p14, int p15, double p16, String p17, long p18,
            float p19, int p20, double p21, String p22, long p23, float p24, int p25, double p26,
            String p27, long p28, float p29, int p30, double p31, String p32, long p33, float p34, int p35,
            double p36, String p37, long p38, float p39, int p40, double p41, String p42, long p43,
            float p44) {
        return List.of(p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19,
                p20, p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31, p32, p33, p34,
                p35, p36, p37, p38, p39, p40, p41, p42, p43, p44).toString();
    }

    interface Named { String name(); }
    static class A0 implements Named { public String name() { return "shallow"; } }
    static class A1 extends A0 {}
    static class A2 extends A1 {}
    static class A3 extends A2 {}
    static class A4 extends A3 {}
    static class A5 extends A4 {}
    static class A6 extends A5 {}
    static class A7 extends A6 {}
    static class A8 extends A7 { public String name() { return "deep"; } }
    static class A9 extends A8 {}
    static abstract class Unnamed implements Named {}
    static void take(A0 shallow) {}
    static void take(A7 justTooDeep) {}
    static void take(A8 deep) {}
    static void take(Named named) {}
    static void take(Named[] array) {}
    static void take(int[] array) {}

    record Wide(int a, long b, String c, double d, float e, byte f, char g, short h, boolean i, Object j, int k, long l,
                String m, int n, String o, double p) {}

    static class Slow {
        static String state = "being initialised";
        static final List<Future<Object>> CALLS = new ArrayList<>();
        final String seen = state;
        static String state() { return state; }
        static {
            try {
                Method method = Slow.class.getDeclaredMethod("state");
                Constructor<Slow> constructor = Slow.class.getDeclaredConstructor();
                System.out.println("own thread: " + method.invoke(null) + ", " + constructor.newInstance().seen);
                CALLS.add(inBackground(method));
                CALLS.add(inBackground(constructor));
                Thread.sleep(50);
                state = "initialised";
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static Future<Object> inBackground(Executable member) {
        var task = new FutureTask<>(() -> member instanceof Method method ? method.invoke(null)
                : ((Slow) ((Constructor<?>) member).newInstance()).seen);
        new Thread(task).start();
        return task;
    }

    public static class Plugin implements Supplier<String> {
        private final String text;
        public Plugin(String text, double number) { this.text = text + number; }
        public String get() { return text; }
        public static float half(long value) { return value / 2f; }
    }

    static class Sleeper {
        final String text;
        Sleeper(String text, int count) throws InterruptedException { this.text = repeat(text, count); }
        static String repeat(String text, int count) throws InterruptedException {
            Thread.sleep(1);
            return text.repeat(count);
        }
    }

    static class Holder {
        static Object shared;
        Object own;
        int number;
    }

    /** Only the write barrier tells the collector of the young objects that these fields get. */
    static void storeYoungInOld() throws Exception {
        Field shared = Holder.class.getDeclaredField("shared"), own = Holder.class.getDeclaredField("own");
        Holder holder = new Holder();
        System.gc();
        int sum = 0;
        for (int i = 0; i < 200; i++) {
            shared.set(null, new int[] {i});
            own.set(holder, new int[] {2 * i});
            sum += "x".repeat(2000).length() + ((int[]) shared.get(null))[0] + ((int[]) own.get(holder))[0];
        }
        System.out.println("stored: " + sum);
    }

    static class Copied implements Cloneable {
        byte small = 1;
        long large = 2;
        Object reference = new int[] {3};
        Copied copy() throws CloneNotSupportedException { return (Copied) clone(); }
    }

    static void askOfClasses() throws Exception {
        for (Class<?> type : List.of(A9.class, Object.class, Named.class, int.class, A9[].class, double.class)) {
            for (int length : new int[] {1, 2, -1}) {
                show(type.getSimpleName() + " extends " + type.getSuperclass(), () -> {
                    Object array = Array.newInstance(type, length);
                    return array.getClass().getSimpleName() + " of " + Array.getLength(array);
                });
            }
        }
        Copied original = new Copied();
        synchronized (original) {
            Copied copy = original.copy();
            System.out.println(List.of(copy.small, copy.large, copy.reference == original.reference, Thread.holdsLock(copy)));
        }
        show("not cloneable", () -> new PlannedCalls().clone());
    }

    static void show(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    public static void main(String[] args) throws Throwable {
        for (String name : List.of("inRegisters", "onStack", "tooMany")) {
            Method method = Arrays.stream(PlannedCalls.class.getDeclaredMethods()).filter(m -> m.getName().equals(name))
                    .findAny().get();
            Object[] values = new Object[method.getParameterCount()];
            Set<Object> results = new HashSet<>();
            for (int round = 0; round < 200; round++) {
                Arrays.setAll(values, i -> method.getParameterTypes()[i] == String.class ? "s" + i : (Object) (-i));
                results.add(method.invoke(null, values));
            }
            System.out.println(name + ": " + results);
            values[values.length - 1] = true;
            show(name + " with a wrong last argument", () -> method.invoke(null, values));
        }
        show("record", () -> Wide.class.getDeclaredConstructors()[0]
                .newInstance(1, 2, "3", 4f, 5L, (byte) -6, '7', (byte) -8, true, null, '\uffff', 12, "13", 14, "15", 16));

        Object[] objects = {null, "text", new A0(), new A7(), new A9(), new A9[0], new Object[0], new int[0]};
        for (Class<?> type : List.of(A0.class, A7.class, A8.class, Named.class, Named[].class, int[].class)) {
            StringBuilder row = new StringBuilder(type.getSimpleName());
            for (Object object : objects) {
                row.append(' ').append(type.isInstance(object) ? 'i' : '-');
                row.append(object != null && type.isAssignableFrom(object.getClass()) ? 'a' : '-');
                try {
                    PlannedCalls.class.getDeclaredMethod("take", type).invoke(null, new Object[] {object});
                    row.append('c');
                } catch (IllegalArgumentException e) {
                    row.append('-');
                }
            }
            System.out.println(row);
        }
        for (Class<?> type : List.of(Named.class, A0.class)) {
            Method name = type.getMethod("name");
            show("through " + type.getSimpleName(), () -> name.invoke(new A7()) + " " + name.invoke(new A9()));
        }
        Named inherits = new Unnamed() { public String name() { return "left to a subclass"; } };
        for (Class<?> type : List.of(Named.class, A0.class, Unnamed.class)) {
            MethodHandle name = MethodHandles.lookup().findVirtual(type, "name", MethodType.methodType(String.class));
            for (Named named : List.of(new A7(), new A9(), inherits)) {
                if (type.isInstance(named)) System.out.println("handle in " + type.getSimpleName() + ": " + name.invoke(named));
            }
        }

        for (Future<Object> call : Slow.CALLS) System.out.println("other thread: " + call.get());
        System.out.println("afterwards: " + Slow.class.getDeclaredMethod("state").invoke(null));

        Class<?> plugin = new ClassLoader(null) {
            Class<?> define() throws Exception {
                try (InputStream in = PlannedCalls.class.getResourceAsStream("PlannedCalls$Plugin.class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(null, bytes, 0, bytes.length);
                }
            }
        }.define();
        Object instance = plugin.getConstructor(String.class, double.class).newInstance("plug-in ", 3);
        show("defined at run time", () -> Supplier.class.getMethod("get").invoke(instance) + " "
                + plugin.getMethod("get").invoke(instance) + " " + plugin.getMethod("half", long.class).invoke(null, 5));
        show("same name", () -> Plugin.class.getMethod("get").invoke(instance));

        Method secret = Guarded.class.getDeclaredMethod("secret");
        Constructor<Guarded> constructor = Guarded.class.getDeclaredConstructor();
        Field field = Guarded.class.getDeclaredField("count");
        for (int round = 0; round < 2; round++) {
            show("insider", () -> Guarded.use(secret, constructor, field));
            show("outsider calls", () -> secret.invoke(null));
            show("outsider constructs", () -> constructor.newInstance());
            show("outsider reads", () -> field.getInt(null));
        }

        askOfClasses();
        storeYoungInOld();
        try {
            Holder.class.getDeclaredField("number").get("stranger");
        } catch (IllegalArgumentException e) {
            System.out.println(Arrays.stream(e.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        }

        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            Method repeat = Sleeper.class.getDeclaredMethod("repeat", String.class, int.class);
            Constructor<Sleeper> sleeper = Sleeper.class.getDeclaredConstructor(String.class, int.class);
            List<Callable<String>> tasks = new ArrayList<>();
            for (int i = 0; i < 20; i++) {
                String letter = Character.toString('a' + i);
                tasks.add(() -> repeat.invoke(null, letter, 2) + sleeper.newInstance(letter.toUpperCase(), 1).text);
            }
            System.out.println(executor.invokeAll(tasks).stream().map(Future::resultNow).toList());
        }
    }
}

class Guarded {
    private static int count = 7;
    private Guarded() {}
    private static String secret() { return "secret"; }

    static String use(Method method, Constructor<Guarded> constructor, Field field) throws Exception {
        return method.invoke(null) + " " + constructor.newInstance().getClass() + " " + field.getInt(null);
    }
}
