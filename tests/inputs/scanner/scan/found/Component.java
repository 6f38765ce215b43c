package scan.found;

public class Component {}
