package javax.tools;

public class Upgraded {}
