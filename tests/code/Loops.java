/** Loops whose compiled form the tests look at. */
class Loops {
    static void add(int[] to, int[] from, int count) { for (int i = 0; i < count; i++) to[i] += from[i]; }
    static int sum(int[] a) { int sum = 0; for (int number : a) sum += number; return sum; }
    static int differences(int[] a) { int sum = 0; for (int i = 1; i < a.length - 1; i++) sum += a[i + 1] ^ a[i - 1]; return sum; }
    static void fillBackwards(int[] a) { for (int i = a.length - 1; i >= 0; i--) a[i] = i; }
    static void scaleInclusively(int[] a, int last) { for (int i = 0; i <= last; i++) a[i] *= 3; }
    static void tooFar(int[] a) { for (int i = 0; i < a.length; i++) a[i + 1] = a[i]; }
    static void tooEarly(int[] a) { for (int i = a.length - 1; i >= 0; i--) a[i - 1] = a[i]; }
}
