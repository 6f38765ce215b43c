package south;

/** Its {@code local} overrides nothing, because Top's belongs to another package. */
public class Stranger extends north.Top {
    String local() { return "Stranger"; }
    public String hidden() { return "Stranger"; }
    @Override protected String inherited() { return "Stranger"; }

    public String fromSouth() { return local() + "/" + hidden(); }
}
