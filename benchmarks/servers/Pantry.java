// Spring Boot with Tomcat, Spring Data, Hibernate and H2: answers each request with a query's rows as JSON.
// maven: org.springframework.boot:spring-boot-starter-web:4.2.0
// maven: org.springframework.boot:spring-boot-starter-data-jpa:4.2.0
// maven: com.h2database:h2:2.5.252
package pantry;

import jakarta.persistence.*;
import java.util.List;
import org.springframework.boot.*;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;

@SpringBootApplication
@EnableJpaRepositories(considerNestedRepositories = true)
public class Pantry {
    @Entity(name = "Jar")
    public static class Jar {
        @Id public int id;
        public int shelf, grams;
        public String label;
    }

    public interface Jars extends JpaRepository<Jar, Integer> {
        List<Jar> findByShelfAndGramsGreaterThanOrderById(int shelf, int grams);
    }

    @RestController
    public static class Shelves {
        private final Jars jars;

        public Shelves(Jars jars) { this.jars = jars; }

        @GetMapping("/shelves/{shelf}")
        @Transactional(readOnly = true)
        public List<Jar> shelf(@PathVariable int shelf, @RequestParam int atLeast) {
            return jars.findByShelfAndGramsGreaterThanOrderById(shelf, atLeast);
        }
    }

    @Bean
    org.springframework.beans.factory.InitializingBean stock(Jars jars) {
        return () -> {
            for (int id = 0; id < 60; id++) {
                Jar jar = new Jar();
                jar.id = id;
                jar.shelf = id % 6;
                jar.grams = id * 37 % 500;
                jar.label = "jar " + id;
                jars.save(jar);
            }
        };
    }

    public static void main(String[] args) {
        var context = SpringApplication.run(Pantry.class, "--server.address=127.0.0.1", "--server.port=0", "--logging.level.root=warn");
        System.out.println("serving http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/shelves/3?atLeast=20");
    }
}
