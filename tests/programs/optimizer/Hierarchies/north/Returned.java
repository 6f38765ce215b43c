package north;

/** Its {@code local} overrides Top's, and not Stranger's in between. */
public class Returned extends south.Stranger {
    String local() { return "Returned"; }
}
