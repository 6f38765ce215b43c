package java.util.zip;

public class Adler32 {
    public String toString() {
        return "patched";
    }
}
