<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jaot.ecosystem</groupId>
  <artifactId>cases</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>commons-codec</module>
    <module>formatter</module>
    <module>h2</module>
    <module>javac</module>
    <module>kotlin</module>
    <module>scala</module>
    <module>spring-boot</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <finalName>app</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration><stripVersion>true</stripVersion></configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
