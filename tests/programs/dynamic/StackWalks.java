// Checks StackWalker's options, its batches, and walks that overlap or outlive their function.
import static java.lang.StackWalker.Option.*;

import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.*;

public class StackWalks {
    static <T> T below(int depth, Callable<T> action) throws Exception { return depth == 0 ? action.call() : below(depth - 1, action); }

    public static List<String> walk(StackWalker walker) { return walker.walk(frames -> frames.map(String::valueOf).toList()); }

    static void show(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }

    public static void main(String[] args) throws Exception {
        StackWalker plain = StackWalker.getInstance();
        var method = StackWalks.class.getMethod("walk", StackWalker.class);
        System.out.println(method.invoke(null, plain));
        System.out.println(method.invoke(null, StackWalker.getInstance(SHOW_REFLECT_FRAMES)));
        show("hidden", () -> StackWalker.getInstance(SHOW_HIDDEN_FRAMES).walk(frames -> frames.map(f -> f.getMethodName()).toList()));
        StackWalker classes = StackWalker.getInstance(Set.of(DROP_METHOD_INFO, RETAIN_CLASS_REFERENCE));
        show("classes", () -> classes.walk(frames -> frames.map(f -> f.getDeclaringClass()).toList()));
        show("no method", () -> classes.walk(frames -> frames.findFirst().get().getMethodName()));
        show("no class", () -> plain.walk(frames -> frames.findFirst().get().getDeclaringClass()));
        var counts = new ArrayList<Long>();
        for (int depth = 0; depth < 70; depth++) counts.add(below(depth, () -> plain.walk(Stream::count)));
        System.out.println(counts);
        show("estimate", () -> below(300, () -> StackWalker.getInstance(Set.of(), 2).walk(Stream::count)));
        show("overlapping", () -> below(20, () -> plain.walk(outer -> outer.map(frame -> {
            System.gc();
            return plain.walk(inner -> inner.filter(f -> f.getMethodName().equals("below")).count());
        }).collect(Collectors.groupingBy(count -> count, Collectors.counting())))));
        show("escaped", () -> plain.walk(frames -> frames).count());
        try {
            classes.getCallerClass();
        } catch (IllegalCallerException e) {
            System.out.println("main has no caller");
        }
    }
}
