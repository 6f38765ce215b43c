<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>jaot.ecosystem</groupId>
    <artifactId>cases</artifactId>
    <version>1</version>
  </parent>
  <artifactId>javac</artifactId>
  <packaging>pom</packaging>
</project>
