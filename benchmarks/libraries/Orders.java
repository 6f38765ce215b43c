// H2: inserts, updates and queries in transactions.
// maven: com.h2database:h2:2.5.252
import java.math.BigDecimal;
import java.sql.*;
import java.util.Random;

public class Orders {
    static long run(int seed) throws SQLException {
        Random random = new Random(seed);
        long sum = 0;
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:"); Statement sql = db.createStatement()) {
            sql.execute("create table customer(id int primary key, name varchar(40), balance decimal(12, 2))");
            sql.execute("create table sale(id int primary key, customer int references customer, item varchar(20), price decimal(9, 2))");
            db.setAutoCommit(false);
            PreparedStatement join = db.prepareStatement("insert into customer values (?, ?, 0)");
            for (int id = 0; id < 300; id++) {
                join.setInt(1, id);
                join.setString(2, "customer " + random.nextInt(100_000));
                join.execute();
            }
            PreparedStatement sell = db.prepareStatement("insert into sale values (?, ?, ?, ?)");
            PreparedStatement charge = db.prepareStatement("update customer set balance = balance + ? where id = ?");
            PreparedStatement history = db.prepareStatement(
                "select item, count(*), sum(price) from sale where customer = ? group by item order by 3 desc, 1");
            for (int id = 0; id < 3_000; id++) {
                int customer = random.nextInt(300);
                BigDecimal price = BigDecimal.valueOf(random.nextInt(50_000), 2);
                sell.setInt(1, id);
                sell.setInt(2, customer);
                sell.setString(3, "item " + random.nextInt(12));
                sell.setBigDecimal(4, price);
                sell.execute();
                charge.setBigDecimal(1, price);
                charge.setInt(2, customer);
                charge.execute();
                if (id % 17 == 0) db.rollback(db.setSavepoint());
                db.commit();
                history.setInt(1, customer);
                try (ResultSet rows = history.executeQuery()) {
                    while (rows.next()) sum = sum * 31 + rows.getString(1).hashCode() + rows.getBigDecimal(3).hashCode();
                }
            }
            try (ResultSet rows = sql.executeQuery(
                    "select c.name, max(s.price) from customer c join sale s on s.customer = c.id group by c.name order by 1")) {
                while (rows.next()) sum = sum * 31 + rows.getString(1).hashCode() + rows.getInt(2);
            }
        }
        return sum;
    }
}
