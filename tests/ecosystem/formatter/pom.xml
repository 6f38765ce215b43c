<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>jaot.ecosystem</groupId>
    <artifactId>cases</artifactId>
    <version>1</version>
  </parent>
  <artifactId>formatter</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.google.googlejavaformat</groupId>
      <artifactId>google-java-format</artifactId>
      <version>1.36.1</version>
      <classifier>all-deps</classifier>
    </dependency>
  </dependencies>
</project>
