/** Lets one executable hold all the programs. */
public class Main {
    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "server" -> Server.start();
            case "readers" -> Scarcity.readers();
            case "streams" -> Scarcity.streams();
            case "descriptors" -> Scarcity.descriptors();
            case "threads" -> Scarcity.threads();
            case "small" -> Memory.small();
            case "fill" -> Memory.fill();
            case "stacks" -> Memory.stacks(Long.parseLong(args[1]));
            case "interfaces" -> Neighbours.interfaces();
            case "signals" -> Neighbours.signals();
            case "exit" -> Neighbours.exit(args[1]);
            case "cut-mapping" -> Neighbours.cutMapping();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
