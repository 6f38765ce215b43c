/** Spends its time in a method that is not inlined, for a profiler or a debugger to find. */
public class Busy {
    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void main(String[] args) {
        System.out.println(fibonacci(Integer.parseInt(args[0])));
    }
}
