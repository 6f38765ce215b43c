public class Late {
    @Override public String toString() { return "late, with " + java.sql.JDBCType.DATE; }
}
