package shop;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Starts a web application, sends it requests on loopback, and prints the answers. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args)) {
            var base = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
            var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            for (int i = 0; i < 200; i++) {
                var order = BodyPublishers.ofString("{\"item\": \"größe-" + i + "\", \"price\": " + i + ".25}");
                var post = HttpRequest.newBuilder(base.resolve("/orders")).header("Content-Type", "application/json");
                client.send(post.POST(order).build(), BodyHandlers.discarding());
            }
            for (String path : new String[] {"/", "/orders/7", "/orders/900", "/total", "/total?above=150"}) {
                var response = client.send(HttpRequest.newBuilder(base.resolve(path)).build(), BodyHandlers.ofString());
                String type = response.headers().firstValue("Content-Type").orElse("none");
                System.out.println(path + " " + response.statusCode() + " " + type + " " + response.body().strip());
            }
        }
    }
}
