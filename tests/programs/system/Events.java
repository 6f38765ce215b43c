// A program's own events in Flight Recorder: their fields, times and settings, and when they are not recorded.
// collect-every: 8388608
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class Events {
    static class Step extends Event {
        int number;
    }

    @Name("shop.Everything")
    static class Everything extends Step {
        boolean flag = true;
        byte tiny = -2;
        short small = -300;
        char letter = 'ß';
        long large = Long.MIN_VALUE;
        float half = 0.5f;
        double third = 1 / 3.0;
        String text = "größe \uD83D\uDE00", absent;
        Class<?> type = Step.class;
        Thread thread = Thread.currentThread();
        transient int unrecorded = 1;
    }

    public static class Least extends SettingControl {
        volatile int least;
        public String combine(Set<String> values) { return values.iterator().next(); }
        public void setValue(String value) { least = Integer.parseInt(value); }
        public String getValue() { return String.valueOf(least); }
    }

    /** The recorder calls it back, so it must be this very object that is asked. */
    static class Filtered extends Step {
        transient boolean wasAsked;

        @SettingDefinition
        boolean least(Least control) {
            wasAsked = true;
            return number >= control.least;
        }
    }

    @Registered(false)
    static class Unregistered extends Step {}

    static void show(String label, Object... values) { System.out.println(label + ": " + Arrays.toString(values)); }

    /** The event is allocated here and goes nowhere. */
    static boolean step(int number, int millis) throws Exception {
        var step = new Step();
        step.begin();
        if (millis > 0) Thread.sleep(millis);
        step.number = number;
        step.end();
        boolean isWanted = step.shouldCommit();
        step.commit();
        return isWanted;
    }

    static Step commit(Step step, int number) {
        step.number = number;
        step.commit();
        return step;
    }

    static void commitMadeUp() {
        var name = List.of(new AnnotationElement(Name.class, "shop.MadeUp"));
        Event event = EventFactory.create(name, List.of(new ValueDescriptor(int.class, "number"))).newEvent();
        event.set(0, 9);
        event.commit();
    }

    public static void main(String[] args) throws Exception {
        show("before", new Step().isEnabled(), step(0, 0));
        try (var recording = new Recording()) {
            recording.enable(Step.class).withThreshold(Duration.ofMillis(400));
            recording.enable(Filtered.class).with("least", "5");
            recording.start();
            show("during", new Step().isEnabled(), step(1, 0), step(2, 410), new Unregistered().isEnabled());
            commit(new Everything(), 3);
            show("asked", ((Filtered) commit(new Filtered(), 4)).wasAsked);
            var filtered = new Filtered();
            filtered.number = 5;
            filtered.commit();
            show("asked", filtered.wasAsked);
            commit(new Unregistered(), 6);
            Thread.ofVirtual().name("light").start(() -> commit(new Filtered(), 7)).join();
            commitMadeUp();
            recording.stop();
            show("after", new Step().isEnabled(), step(10, 0));
            recording.dump(Path.of("events.jfr"));
        }
        var events = RecordingFile.readAllEvents(Path.of("events.jfr"));
        events.stream().filter(it -> it.hasField("number")).sorted(Comparator.comparing(it -> it.getInt("number"))).forEach(Events::describe);
        stream();
    }

    static void describe(RecordedEvent event) {
        var top = event.getStackTrace().getFrames().getFirst();
        show(event.getEventType().getName(), event.getInt("number"), event.getDuration().toMillis() >= 400,
                event.getThread().getJavaName(), event.getThread().isVirtual(), top.getMethod().getName(), top.getLineNumber());
        if (!event.hasField("flag")) return;
        show("fields", List.of("flag", "tiny", "small", "letter", "large", "half", "third", "text", "absent").stream().map(event::getValue).toArray());
        show("others", event.getClass("type").getName(), event.getThread("thread").getJavaName(), event.hasField("unrecorded"));
    }

    static void stream() throws Exception {
        var numbers = new LinkedBlockingQueue<Integer>();
        try (var stream = new RecordingStream()) {
            stream.onEvent(Step.class.getName(), event -> numbers.add(event.getInt("number")));
            stream.startAsync();
            step(11, 0);
            show("streamed", numbers.take());
        }
    }
}
