// What a frame will never use again is garbage, also where the frame is interpreted; and the rest is not.
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

public class DeadLocals {
    public static class Cases implements Consumer<String> {
        static WeakReference<Object> last;

        static Object watched() {
            Object object = new StringBuilder("kept");
            last = new WeakReference<>(object);
            return object;
        }

        static boolean isFreed() {
            System.gc();
            return last.get() == null;
        }

        static boolean lastRound() {
            boolean isFreed = true;
            for (int round = 0; round < 3; round++) {
                isFreed &= round == 0 || isFreed();
                Object batch = watched();
                batch.hashCode();
            }
            return isFreed;
        }

        static boolean afterBranch(boolean isTaken) {
            if (isTaken) {
                Object scoped = watched();
                scoped.hashCode();
            }
            return isFreed();
        }

        static boolean handedOver(Object argument) {
            argument = null;
            return isFreed();
        }

        static boolean leftOnTheStack() {
            try {
                return String.valueOf(watched()).equals("" + watched() + Integer.parseInt("none"));
            } catch (NumberFormatException e) {
                return isFreed();
            }
        }

        static boolean whileSuspended() throws InterruptedException {
            var resume = new CountDownLatch(1);
            Thread thread = Thread.ofVirtual().start(() -> {
                for (int round = 0; round < 1; round++) {
                    Object batch = watched();
                    batch.hashCode();
                }
                try {
                    resume.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
            boolean isFreed = isFreed();
            resume.countDown();
            thread.join();
            return isFreed;
        }

        static String onlyInHandler() {
            Object object = watched();
            try {
                isFreed();
                object = Integer.valueOf("none");
                return "parsed";
            } catch (NumberFormatException e) {
                return object.toString();
            }
        }

        static String nextRound() {
            Object previous = watched();
            for (int round = 0; ; round++) {
                isFreed();
                if (round == 2) return previous.toString();
                long wide = round;
                previous = new StringBuilder(previous.toString()).append(wide);
            }
        }

        synchronized boolean locksUnusedReceiver() {
            return !isFreed();
        }

        @Override
        public void accept(String place) {
            System.out.println(place);
            System.out.println("  freed after its round: " + lastRound());
            System.out.println("  freed after its branch: " + afterBranch(true));
            System.out.println("  freed once handed over: " + handedOver(watched()));
            System.out.println("  freed from the stack by a throw: " + leftOnTheStack());
            try {
                System.out.println("  freed while suspended: " + whileSuspended());
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("  for a handler: " + onlyInHandler());
            System.out.println("  for the next round: " + nextRound());
            Cases receiver = new Cases();
            last = new WeakReference<>(receiver);
            System.out.println("  kept while locked: " + receiver.locksUnusedReceiver());
        }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = Cases.class.getResourceAsStream("DeadLocals$Cases.class")) {
            bytes = in.readAllBytes();
        }
        var loader = new ClassLoader(null) {
            final Class<?> defined = defineClass(null, bytes, 0, bytes.length);
        };
        new Cases().accept("class path");
        ((Consumer<String>) loader.defined.getConstructor().newInstance()).accept("defined at run time");
    }
}
