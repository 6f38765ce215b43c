package plain;

public class Helper {
    public static String describe() {
        Module own = Helper.class.getModule();
        return own.getDescriptor().toNameAndVersion() + " reads the class path: "
                + own.canRead(ClassLoader.getSystemClassLoader().getUnnamedModule());
    }
}
