package south;

/** Its {@code local} overrides Stranger's directly, and Top's by way of Opened. */
public class Heir extends north.Opened {
    @Override public String local() { return "Heir"; }
}
