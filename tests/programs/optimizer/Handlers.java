// Checks exception handlers in loops and in callees small enough to inline, with monitors and nested finally blocks.
// collect-every: 4096
public class Handlers {
    static final StringBuilder log = new StringBuilder();
    static final Object outer = new Object(), inner = new Object();
    static final RuntimeException SHARED = new UnsupportedOperationException("shared");
    int calls;

    static void show(String label, Object value) {
        System.out.println(label + ": " + value + " [" + log + "]");
        log.setLength(0);
    }

    static int fault(int kind, int[] array, Object object) {
        return switch (kind) {
            case 0 -> 10 / (array.length - 2);
            case 1 -> array[kind + 1];
            case 2 -> ((String) object).length();
            case 3 -> new int[-kind].length;
            case 4 -> (kind > 0 ? null : array).length;
            case 5 -> throw SHARED;
            case 6 -> throw null;
            default -> kind;
        };
    }

    static int catchesArithmetic(int kind) {
        try { return fault(kind, new int[2], outer); } catch (ArithmeticException e) { return -1; }
    }

    static int catchesBounds(int kind) {
        try { return catchesArithmetic(kind); } catch (IndexOutOfBoundsException e) { return -2; } finally { log.append(kind); }
    }

    static String localsAtEachFault() {
        int step = 0;
        long wide = 0;
        double real = 0;
        String text = "";
        for (int kind = 0; kind < 9; kind++) {
            try {
                step++;
                wide += catchesBounds(kind);
                step += 10;
                real += 0.5;
                wide += fault(8 - kind, new int[2], inner);
                step += 100;
            } catch (ClassCastException | NullPointerException e) {
                text += " c" + step + "/" + wide;
                continue;
            } catch (RuntimeException e) {
                text += " r" + step + "/" + real;
            }
            real *= 2;
        }
        return step + " " + wide + " " + real + text;
    }

    synchronized int lockedInstance(int divisor) { calls++; return 6 / divisor; }
    static synchronized int lockedClass(Handlers target, int divisor) { return target.lockedInstance(divisor); }

    static String monitors() throws InterruptedException {
        Handlers target = new Handlers();
        for (int i = 0; i < 6; i++) {
            synchronized (outer) {
                try {
                    synchronized (i == 4 ? null : inner) {
                        synchronized (outer) {
                            if (i == 1) continue;
                            if (i == 5) break;
                            log.append(lockedClass(i == 3 ? null : target, i));
                        }
                    }
                } catch (RuntimeException e) {
                    log.append(e.getClass().getSimpleName().charAt(0));
                    for (Object lock : new Object[] {outer, inner, target, Handlers.class}) log.append(Thread.holdsLock(lock) ? '+' : '-');
                }
            }
        }
        Thread.ofPlatform().start(() -> { synchronized (outer) { synchronized (inner) { lockedClass(target, 1); } } }).join();
        return "calls " + target.calls;
    }

    @SuppressWarnings("finally")
    static int nestedFinally(int mode) {
        int result = 0;
        for (int i = 0; i < 3; i++) {
            try {
                try {
                    try {
                        if (mode == 0) return result;
                        if (mode == 1) break;
                        result += 1 / (mode - 2);
                    } finally {
                        log.append('a');
                        result += 10;
                        if (mode == 3) throw SHARED;
                    }
                } finally {
                    try { fault(i, new int[2], outer); } catch (RuntimeException e) { log.append('b'); }
                    if (mode == 2 && i < 2) continue;
                }
            } catch (ArithmeticException e) {
                return -result;
            } finally {
                log.append('c');
                if (mode == 3) return result + 1000;
            }
        }
        return result;
    }

    static int retries() {
        int attempts = 0;
        while (true) {
            try {
                if (++attempts < 5000) throw SHARED;
                return attempts;
            } catch (UnsupportedOperationException e) {
                if (e != SHARED) return -1;
            }
        }
    }

    static int rethrown(int depth) {
        try {
            return depth == 0 ? fault(0, new int[2], null) : rethrown(depth - 1);
        } catch (ArithmeticException e) {
            if (depth < 3) throw e;
            throw new IllegalStateException("at " + depth, e);
        }
    }

    public static void main(String[] args) throws Exception {
        show("locals", localsAtEachFault());
        show("monitors", monitors());
        for (int mode = 0; mode < 5; mode++) show("finally " + mode, nestedFinally(mode));
        show("retries", retries());
        rethrown(5);
    }
}
