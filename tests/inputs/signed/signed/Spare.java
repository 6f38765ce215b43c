package signed;

public class Spare {
    @Override public String toString() { return "spare: genuine"; }
}
