import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.*;

/** The routes of the load tests' Server on Spring Boot, with metrics for Prometheus. */
@EnableAutoConfiguration
@RestController
public class SpringServer {
    @PostMapping("/{route}")
    byte[] serve(@PathVariable String route, @RequestBody byte[] body) throws Exception {
        byte[] answer = Server.ROUTES.get("/" + route).pass(body);
        Server.SERVED.increment();
        return answer;
    }

    public static void main(String[] args) {
        var application = new SpringApplication(SpringServer.class);
        application.setDefaultProperties(Map.of(
                "server.address", "127.0.0.1",
                "server.port", "0",
                "spring.main.banner-mode", "off",
                "logging.level.root", "error",
                "management.endpoints.web.exposure.include", "prometheus"));
        var context = application.run(args);
        SpringApplication.getShutdownHandlers().add(() -> System.out.println("served " + Server.SERVED));
        System.out.println(context.getEnvironment().getProperty("local.server.port"));
    }
}
