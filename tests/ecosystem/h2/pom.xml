<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>jaot.ecosystem</groupId>
    <artifactId>cases</artifactId>
    <version>1</version>
  </parent>
  <artifactId>h2</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.5.252</version>
    </dependency>
  </dependencies>
</project>
