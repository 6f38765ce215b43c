// The figures that metrics libraries read: pools, thresholds, notifications, and what each thread allocates and waits.
// options: -Xmx128m -XX:+UseSerialGC -XX:MaxDirectMemorySize=5m
// collect-every: 4194304
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Metrics {
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final BlockingQueue<Notification> NOTES = new LinkedBlockingQueue<>();
    static volatile Object held;

    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.toString(values)); }

    public static void main(String[] args) throws Exception {
        pools();
        collections();
        thresholds();
        allocation();
        contention();
        frames();
        options();
    }

    static List<MemoryPoolMXBean> pools(MemoryType type) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == type).toList();
    }

    static void pools() {
        for (var pool : pools(MemoryType.HEAP).stream().sorted(Comparator.comparing(MemoryPoolMXBean::getName)).toList()) {
            show(pool.getName(), new TreeSet<>(List.of(pool.getMemoryManagerNames())), pool.isUsageThresholdSupported(),
                    pool.isCollectionUsageThresholdSupported(), pool.getUsage().getUsed() <= pool.getUsage().getCommitted());
        }
        show("classes", pools(MemoryType.NON_HEAP).stream().anyMatch(it -> it.getName().equals("Metaspace") && it.getUsage().getUsed() > 0));
    }

    static void listen(Object bean) {
        ((NotificationEmitter) bean).addNotificationListener((note, back) -> NOTES.add(note), null, null);
    }

    static CompositeData next(String type) throws Exception {
        for (Notification note; ; ) if ((note = NOTES.take()).getType().equals(type)) return (CompositeData) note.getUserData();
    }

    static long used(Map<String, MemoryUsage> usages) {
        return pools(MemoryType.HEAP).stream().mapToLong(pool -> usages.get(pool.getName()).getUsed()).sum();
    }

    static void collections() throws Exception {
        ManagementFactory.getGarbageCollectorMXBeans().forEach(Metrics::listen);
        held = new byte[10 << 20];
        held = new byte[1];
        System.gc();
        GarbageCollectionNotificationInfo note;
        do note = GarbageCollectionNotificationInfo.from(next(GarbageCollectionNotificationInfo.GARBAGE_COLLECTION_NOTIFICATION));
        while (!note.getGcCause().equals("System.gc()"));
        var info = note.getGcInfo();
        show("collection", note.getGcName(), note.getGcAction(), info.getId() > 0, info.getStartTime() <= info.getEndTime(),
                used(info.getMemoryUsageAfterGc()) < Math.min(10 << 20, used(info.getMemoryUsageBeforeGc())),
                info.getEndTime() <= ManagementFactory.getRuntimeMXBean().getUptime());
    }

    static void thresholds() throws Exception {
        var old = pools(MemoryType.HEAP).stream().filter(MemoryPoolMXBean::isUsageThresholdSupported).findAny().orElseThrow();
        listen(ManagementFactory.getMemoryMXBean());
        old.setUsageThreshold(20 << 20);
        old.setCollectionUsageThreshold(20 << 20);
        System.gc();
        show("below", old.isUsageThresholdExceeded(), old.getUsageThresholdCount(), old.getCollectionUsageThresholdCount());
        held = new byte[25 << 20];
        System.gc();
        var note = MemoryNotificationInfo.from(next(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED));
        while (old.getUsageThresholdCount() == 0) Thread.yield();
        show("above", note.getPoolName(), note.getUsage().getUsed() > 25 << 20, old.isUsageThresholdExceeded(), old.getUsageThresholdCount());
        held = null;
    }

    static void allocation() throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes(), allBefore = THREADS.getTotalThreadAllocatedBytes();
        for (int i = 0; i < 1000; i++) held = new byte[1000];
        Thread other = Thread.ofPlatform().start(() -> held = new byte[3_000_000]);
        other.join();
        show("megabytes", (THREADS.getCurrentThreadAllocatedBytes() - before) / 1_000_000,
                THREADS.getTotalThreadAllocatedBytes() - allBefore > 4_000_000, THREADS.getThreadAllocatedBytes(other.threadId()));
    }

    static Thread reaching(Thread.State state, Runnable task) {
        Thread thread = Thread.ofPlatform().daemon().start(task);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void contention() throws Exception {
        long unmeasured = THREADS.getThreadInfo(Thread.currentThread().threadId()).getBlockedTime();
        THREADS.setThreadContentionMonitoringEnabled(true);
        Thread thread;
        synchronized (NOTES) {
            thread = reaching(Thread.State.BLOCKED, () -> { synchronized (NOTES) { for (;;) LockSupport.park(); } });
            Thread.sleep(30);
        }
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        Thread.sleep(30);
        ThreadInfo info = THREADS.getThreadInfo(thread.threadId());
        show("contention", unmeasured, info.getBlockedCount(), info.getBlockedTime() >= 29, info.getWaitedTime() >= 29);
    }

    static final class Door {
        synchronized void pass(BitSet key) {
            turn(key);
        }

        static void turn(BitSet key) {
            held = key;
            synchronized (key) { for (;;) LockSupport.park(); }
        }
    }

    static final Door DOOR = new Door();

    static void frames() {
        Thread thread = reaching(Thread.State.WAITING, () -> DOOR.pass(new BitSet()));
        for (var monitor : THREADS.getThreadInfo(new long[] {thread.threadId()}, true, false)[0].getLockedMonitors()) {
            show(monitor.getClassName(), monitor.getLockedStackDepth(), monitor.getLockedStackFrame());
        }
    }

    static void options() {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("MaxHeapSize", "MaxDirectMemorySize", "UseCompressedOops", "ObjectAlignmentInBytes", "UseZGC")) {
            show(name, bean.getVMOption(name).getValue(), bean.getVMOption(name).isWriteable());
        }
        bean.setVMOption("HeapDumpPath", "dumps");
        show("changed", bean.getVMOption("HeapDumpPath"));
        for (String name : List.of("MaxHeapSize", "Unheard")) {
            try {
                bean.setVMOption(name, "1");
            } catch (IllegalArgumentException e) {
                show("refused", e.getMessage());
            }
        }
    }
}
