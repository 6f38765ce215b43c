// Checks that a virtual thread that blocks goes on with its own variables, on whichever carrier resumes it.
// options: -Djdk.virtualThreadScheduler.parallelism=4
import java.util.ArrayList;
import java.util.List;

public class MovedFrames {
    static final class Account {
        long sent, received;
    }

    /** Choosing between two references invites a compiler to choose between the places that hold them. */
    static void transfer(Account first, Account second, boolean forwards, int rounds) {
        for (int i = 0; i < rounds; i++) {
            synchronized (first) {
                synchronized (second) {
                    (forwards ? first : second).sent++;
                    (forwards ? second : first).received++;
                    if (i % 100 == 0) Thread.yield();
                }
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Account[] accounts = new Account[8];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            Account first = accounts[i % 4 * 2], second = accounts[i % 4 * 2 + 1];
            boolean forwards = i % 3 == 0;
            int rounds = 1000 + i;
            threads.add(Thread.ofVirtual().start(() -> transfer(first, second, forwards, rounds)));
        }
        for (Thread thread : threads) thread.join();
        for (Account account : accounts) System.out.println("sent " + account.sent + ", received " + account.received);
    }
}
