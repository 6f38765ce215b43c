package north;

public class Top {
    String local() { return "Top"; }
    private String hidden() { return "Top"; }
    protected String inherited() { return "Top"; }

    public String fromNorth() { return local() + "/" + hidden() + "/" + inherited(); }
}
