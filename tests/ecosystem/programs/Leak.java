// LeakCanary's Shark reads a dump of this program's heap, and finds what has leaked and the path to it from a root.
// maven: com.squareup.leakcanary:shark:2.14
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import shark.*;

public class Leak {
    record Session(String user, long[] cart) {}

    record Listener(Session session) {}

    static final Map<String, List<Listener>> LISTENERS = new HashMap<>();
    static WeakReference<Session> forgotten;

    static void plant() {
        LISTENERS.put("logout", new ArrayList<>(List.of(new Listener(new Session("ada", new long[] {1, -2, 3})))));
        forgotten = new WeakReference<>(new Session("forgotten", null));
        Thread worker = Thread.ofPlatform().daemon().name("worker").start(() -> serve(new Session("größe", new long[300_000])));
        while (worker.getState() != Thread.State.WAITING) Thread.yield();
    }

    static void serve(Session session) {
        while (true) {
            LockSupport.park();
            forgotten = new WeakReference<>(session);
        }
    }

    public static void main(String[] args) throws Exception {
        plant();
        var file = new File("leak.hprof");
        file.delete();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file.getPath(), true);
        try (var graph = HprofHeapGraph.Companion.openHeapGraph(file, null, HprofIndex.Companion.defaultIndexedGcRootTags())) {
            var sessions = new TreeMap<String, HeapObject.HeapInstance>();
            graph.findClassByName("Leak$Session").getInstances().iterator()
                    .forEachRemaining(it -> sessions.put(it.get("Leak$Session", "user").getValue().readAsJavaString(), it));
            sessions.forEach((user, session) -> explain(file, graph, session));
            System.out.println("dangling references: " + countDangling(graph));
        }
    }

    static void explain(File file, HeapGraph graph, HeapObject.HeapInstance session) {
        var cart = session.get("Leak$Session", "cart").getValueAsPrimitiveArray().readRecord();
        long[] items = ((HprofRecord.HeapDumpRecord.ObjectRecord.PrimitiveArrayDumpRecord.LongArrayDump) cart).getArray();
        System.out.println("a cart of " + items.length + ": " + Arrays.toString(Arrays.copyOf(items, 3)));
        var analysis = new HeapAnalyzer(OnAnalysisProgressListener.Companion.getNO_OP()).analyze(file, graph,
                unused -> Set.of(session.getObjectId()), List.of(), false, List.of(), MetadataExtractor.Companion.getNO_OP());
        var trace = ((HeapAnalysisSuccess) analysis).getApplicationLeaks().getFirst().getLeakTraces().getFirst();
        // What leads to a class depends on the VM.
        var steps = trace.getReferencePath().stream().map(it -> it.getOwningClassSimpleName() + "." + it.getReferenceDisplayName()).toList();
        int start = steps.indexOf("Leak.LISTENERS");
        System.out.println("  held by " + (start < 0 ? trace.getGcRootType() + " " + steps : steps.subList(start, steps.size())));
    }

    static int countDangling(HeapGraph graph) {
        int count = 0;
        for (var instances = graph.getInstances().iterator(); instances.hasNext(); ) {
            var instance = instances.next();
            // HotSpot leaves out the mirrors of classes that it has yet to load from its archive.
            if (!instance.getInstanceClassName().startsWith("java.util.")) continue;
            for (var fields = instance.readFields().iterator(); fields.hasNext(); ) {
                Long id = fields.next().getValue().getAsNonNullObjectId();
                if (id != null && !graph.objectExists(id)) count++;
            }
        }
        return count;
    }
}
