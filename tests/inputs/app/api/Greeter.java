package api;

public interface Greeter {
    String greet();
}
