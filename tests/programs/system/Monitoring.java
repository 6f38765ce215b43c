// What monitoring tools ask about threads: the locks that they hold, deadlocks, and dumps.
// options: --add-opens java.rmi/sun.rmi.transport=ALL-UNNAMED
// collect-every: 1048576
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.*;

public class Monitoring {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final ReentrantLock LOCK = new ReentrantLock();
    static Object thin = new StringBuilder(), hashed = new BitSet(), large = new long[1 << 18], shared = new int[0];
    static volatile boolean isHolding;

    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.toString(values)); }

    static Thread reaching(Thread.State state, Thread.Builder builder, Runnable task) {
        Thread thread = builder.start(task);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static Thread.Builder named(String name) { return Thread.ofPlatform().daemon().name(name); }

    static List<String> classes(LockInfo[] locks) { return Arrays.stream(locks).map(LockInfo::getClassName).sorted().toList(); }

    static void showHeld(Thread thread, boolean monitors, boolean synchronizers) {
        ThreadInfo info = THREADS.getThreadInfo(new long[] {thread.threadId()}, monitors, synchronizers)[0];
        show(info.getThreadName(), classes(info.getLockedMonitors()), classes(info.getLockedSynchronizers()));
    }

    static synchronized void holdMany() {
        System.identityHashCode(hashed);
        synchronized (thin) { synchronized (hashed) { synchronized (large) { while (true) LockSupport.park(); } } }
    }

    static void deadlock() {
        Thread first = named("first").start(() -> {
            synchronized (shared) {
                isHolding = true;
                while (!LOCK.isLocked()) Thread.yield();
                LOCK.lock();
            }
        });
        while (!isHolding) Thread.yield();
        Thread second = reaching(Thread.State.BLOCKED, named("second"), () -> {
            LOCK.lock();
            synchronized (shared) { show("unreachable"); }
        });
        while (THREADS.findDeadlockedThreads() == null) Thread.yield();
        var deadlocked = Arrays.stream(THREADS.getThreadInfo(THREADS.findDeadlockedThreads()));
        show("deadlock", deadlocked.map(ThreadInfo::getThreadName).sorted().toList(), THREADS.findMonitorDeadlockedThreads());
        showHeld(first, true, true);
        showHeld(second, true, true);
        showHeld(second, true, false);
    }

    /** Each of the program's threads, with its state, its own frames and what it waits for. */
    static void dump() throws Exception {
        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), ThreadDumpFormat.TEXT_PLAIN);
        var threads = Arrays.stream(Files.readString(file).split("\n\n")).filter(it -> it.matches("(?s)#\\d+ \"(first|second|light)\".*"));
        threads.map(it -> it.replaceAll("#\\d+ | 2\\S+Z|@\\w+|lambda\\S*\\(", "")).sorted().flatMap(String::lines)
                .filter(it -> it.matches("\".*|.*(Monitoring.java| - parking| - waiting).*")).forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        Thread holder = reaching(Thread.State.WAITING, named("holder"), Monitoring::holdMany);
        show("no deadlock", THREADS.findDeadlockedThreads() == null);
        showHeld(holder, true, true);
        showHeld(holder, false, true);
        deadlock();
        show("all", Arrays.stream(THREADS.dumpAllThreads(true, true)).mapToInt(it -> it.getLockedSynchronizers().length).sum());
        reaching(Thread.State.WAITING, Thread.ofVirtual().name("light"), () -> LockSupport.park(thin));
        dump();

        // Every RMI server asks this.
        var age = Class.forName("sun.rmi.transport.GC").getMethod("maxObjectInspectionAge");
        age.setAccessible(true);
        long start = System.nanoTime();
        System.gc();
        show("since the last full collection", (long) age.invoke(null) <= (System.nanoTime() - start) / 1_000_000 + 1);
    }
}
