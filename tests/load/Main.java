/** Lets one executable hold all the programs. */
public class Main {
    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "server" -> Server.start();
            case "readers" -> Scarcity.readers();
            case "streams" -> Scarcity.streams();
            case "descriptors" -> Scarcity.descriptors();
            case "threads" -> Scarcity.threads();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
