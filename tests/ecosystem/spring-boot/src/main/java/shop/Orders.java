package shop;

import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.*;

@RestController
class Orders {
    record Order(String item, BigDecimal price) {}

    private final List<Order> orders = new CopyOnWriteArrayList<>();
    private final String currency;

    Orders(@Value("${shop.currency}") String currency) {
        this.currency = currency;
    }

    @PostMapping("/orders")
    void add(@RequestBody Order order) {
        orders.add(order);
    }

    @GetMapping("/orders/{number}")
    Order find(@PathVariable int number) {
        return orders.get(number);
    }

    @GetMapping("/total")
    String total(@RequestParam(defaultValue = "0") BigDecimal above) {
        var prices = orders.stream().map(Order::price).filter(price -> price.compareTo(above) > 0);
        return prices.reduce(BigDecimal.ZERO, BigDecimal::add) + " " + currency;
    }

    @ExceptionHandler
    ResponseEntity<String> missing(IndexOutOfBoundsException exception) {
        return ResponseEntity.status(404).body(exception.getMessage());
    }
}
