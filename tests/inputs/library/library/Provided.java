package library;

/** Only a service file names this class. */
public class Provided implements api.Greeter {
    @Override public String greet() { return "from the library"; }
}
