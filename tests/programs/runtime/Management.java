// The platform's management beans, by what must hold on any JVM.
// The emulator makes up a /proc/self/stat that has zeros for sizes.
// emulator-changes: virtual size:
// options: -Xmx64m
// collect-every: 1048576
import com.sun.management.UnixOperatingSystemMXBean;
import java.io.FileInputStream;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Management {
    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.toString(values)); }

    public static void main(String[] args) throws Exception {
        runtime();
        memory();
        threads();
        system();
        server();
    }

    static void runtime() throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        long before = runtime.getUptime();
        Thread.sleep(5);
        show("runtime", runtime.getPid() == ProcessHandle.current().pid(), runtime.getInputArguments().contains("-Xmx64m"),
                runtime.getUptime() - before >= 5, runtime.getManagementSpecVersion(),
                Math.abs(System.currentTimeMillis() - runtime.getStartTime() - runtime.getUptime()) < 5000);
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null);
        show("classes", loaded > 0, classes.getTotalLoadedClassCount() > loaded, classes.isVerbose());
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    static long heapPeak() {
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP);
        return pools.mapToLong(pool -> pool.getPeakUsage().getUsed()).sum();
    }

    static byte[] held;

    static void memory() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        held = new byte[20 << 20];
        MemoryUsage full = memory.getHeapMemoryUsage();
        long before = collections();
        held = null;
        memory.gc();
        show("memory", full.getUsed() > 20 << 20, full.getMax() == Runtime.getRuntime().maxMemory(), collections() > before,
                memory.getHeapMemoryUsage().getUsed() < 20 << 20, memory.getNonHeapMemoryUsage().getUsed() > 0, heapPeak() > 20 << 20);
        ManagementFactory.getMemoryPoolMXBeans().forEach(MemoryPoolMXBean::resetPeakUsage);
        var names = ManagementFactory.getMemoryPoolMXBeans().stream().map(MemoryPoolMXBean::getName).toList();
        show("pools", heapPeak() < 20 << 20,
                ManagementFactory.getMemoryManagerMXBeans().stream().allMatch(it -> names.containsAll(List.of(it.getMemoryPoolNames()))));
    }

    static Thread reaching(Thread.State state, String name, Runnable task) {
        Thread thread = Thread.ofPlatform().daemon().name(name).start(task);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void describe(ThreadMXBean threads, Thread thread) {
        ThreadInfo info = threads.getThreadInfo(thread.threadId(), 1);
        show(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(),
                info.getBlockedCount() + info.getWaitedCount() > 0, info.getStackTrace().length, info.isDaemon());
    }

    static void lockBoth(Object first, Object second, CountDownLatch both) {
        synchronized (first) {
            both.countDown();
            while (both.getCount() > 0) Thread.yield();
            synchronized (second) { show("unreachable"); }
        }
    }

    static void threads() throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long started = threads.getTotalStartedThreadCount(), cpu = threads.getCurrentThreadCpuTime();
        int live = threads.getThreadCount(), daemons = threads.getDaemonThreadCount();

        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        describe(threads, reaching(Thread.State.WAITING, "parked", lock::lock));
        List<String> monitor = new ArrayList<>();
        describe(threads, reaching(Thread.State.WAITING, "waiting", () -> {
            synchronized (monitor) { try { monitor.wait(); } catch (InterruptedException e) { show("interrupted"); } }
        }));
        show("no deadlock", threads.findMonitorDeadlockedThreads() == null);

        Object a = new int[0], b = new long[0];
        CountDownLatch both = new CountDownLatch(2);
        Thread one = Thread.ofPlatform().daemon().name("one").start(() -> lockBoth(a, b, both));
        reaching(Thread.State.BLOCKED, "other", () -> lockBoth(b, a, both));
        while (threads.findMonitorDeadlockedThreads() == null) Thread.yield();
        describe(threads, one);
        var deadlocked = Arrays.stream(threads.getThreadInfo(threads.findMonitorDeadlockedThreads()));
        show("deadlock", deadlocked.map(ThreadInfo::getThreadName).sorted().toArray());

        show("counts", threads.getTotalStartedThreadCount() - started, threads.getThreadCount() - live,
                threads.getDaemonThreadCount() - daemons, threads.getPeakThreadCount() >= threads.getThreadCount(),
                threads.getAllThreadIds().length == threads.dumpAllThreads(false, false).length);
        show("times", threads.getCurrentThreadCpuTime() > cpu, threads.getThreadCpuTime(one.threadId()) > 0,
                threads.getCurrentThreadUserTime() >= 0, threads.getThreadCpuTime(1L << 40), threads.getThreadInfo(1L << 40));
    }

    static void system() throws Exception {
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long open = system.getOpenFileDescriptorCount();
        List<FileInputStream> files = new ArrayList<>();
        for (int i = 0; i < 20; i++) files.add(new FileInputStream("/dev/null"));
        show("system", system.getName(), system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors(),
                Math.abs(system.getOpenFileDescriptorCount() - open - files.size()) < 5, system.getMaxFileDescriptorCount() > open,
                system.getTotalMemorySize() >= system.getFreeMemorySize(), system.getProcessCpuTime() > 0,
                Math.abs(system.getCpuLoad() - 0.5) <= 0.5, Math.abs(system.getProcessCpuLoad() - 0.5) <= 0.5);
        show("virtual size", system.getCommittedVirtualMemorySize() > 0);
        for (var file : files) file.close();
    }

    public interface CounterMXBean {
        int getValue();
        void add(int amount);
    }

    public static class Counter implements CounterMXBean {
        int value;
        public int getValue() { return value; }
        public void add(int amount) { value += amount; }
    }

    /** Reads every attribute of every platform bean, as a metrics exporter does. */
    static void server() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                // This one asks for the machine's name to be looked up.
                if (attribute.getName().equals("Name") && name.toString().endsWith("Runtime")) continue;
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        ObjectName name = new ObjectName("example:type=Counter");
        server.registerMBean(new Counter(), name);
        JMX.newMXBeanProxy(server, name, CounterMXBean.class).add(3);
        var heap = (CompositeData) server.getAttribute(new ObjectName("java.lang:type=Memory"), "HeapMemoryUsage");
        show("server", server.getAttribute(name, "Value"), heap.get("max").equals(Runtime.getRuntime().maxMemory()));
    }
}
