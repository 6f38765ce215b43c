// Apache Derby: a database on disk, which generates a class for each statement.
// maven: org.apache.derby:derby:10.16.1.1
import java.nio.file.Files;
import java.sql.*;

public class Derby {
    public static void main(String[] args) throws Exception {
        String url = "jdbc:derby:" + Files.createTempDirectory(java.nio.file.Path.of("."), "derby") + "/shop;create=true";
        try (Connection connection = DriverManager.getConnection(url); Statement statement = connection.createStatement()) {
            statement.execute("create table sales (id int primary key, shop varchar(9), amount decimal(9, 2))");
            connection.setAutoCommit(false);
            PreparedStatement insert = connection.prepareStatement("insert into sales values (?, 'shop' || trim(char(mod(cast(? as int), 3))), ?)");
            for (int id = 0; id < 5000; id++) {
                insert.setInt(1, id);
                insert.setInt(2, id);
                insert.setInt(3, id % 97);
                insert.execute();
            }
            for (ResultSet rows = statement.executeQuery("select shop, sum(amount) from sales group by shop order by shop"); rows.next();) {
                System.out.println(rows.getString(1) + " " + rows.getBigDecimal(2));
            }
            connection.commit();
        }
    }
}
