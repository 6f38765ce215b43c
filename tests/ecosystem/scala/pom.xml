<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>jaot.ecosystem</groupId>
    <artifactId>cases</artifactId>
    <version>1</version>
  </parent>
  <artifactId>scala</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala3-compiler_3</artifactId>
      <version>3.3.9</version>
    </dependency>
  </dependencies>
</project>
