package north;

public class Opened extends Returned {
    @Override public String local() { return "Opened"; }
}
