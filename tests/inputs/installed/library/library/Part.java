package library;

public class Part {
    @Override public String toString() { return "a part"; }
}
