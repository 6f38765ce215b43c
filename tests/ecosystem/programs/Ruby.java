// JRuby: a language whose own library is in its jar, and that calls C.
// maven: org.jruby:jruby-complete:9.4.12.1
// options: --enable-native-access=ALL-UNNAMED --add-opens java.base/sun.nio.ch=ALL-UNNAMED --add-opens java.base/java.io=ALL-UNNAMED
public class Ruby {
    public static void main(String[] args) {
        org.jruby.Main.main(new String[] {"-e", """
            require 'json'
            require 'set'
            Point = Struct.new(:x, :y) { def norm = Math.sqrt(x * x + y * y).round(3) }
            puts (1..2000).map { Point.new(_1 % 7, _1 % 11) }.to_set.group_by(&:norm).max_by { |_, all| all.size }.last.map(&:to_h).to_json
            puts Fiber.new { Fiber.yield File.stat('.').directory? }.resume, 2**100, java.util.UUID.nameUUIDFromBytes('tea'.to_java_bytes)
            """});
    }
}
