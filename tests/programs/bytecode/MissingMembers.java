// Checks that a reference to something missing or forbidden is harmless until it is executed, and then fails every time.
public class MissingMembers {
    interface Site { void run(boolean taken); }

    static String outcome(Site site, boolean taken) {
        try {
            site.run(taken);
            return "ok";
        } catch (LinkageError e) {
            return e.getClass().getSimpleName() + (e instanceof NoClassDefFoundError ? " " + e.getMessage() : "");
        }
    }

    static void check(String label, Site site) {
        for (int i = 0; i < 1000; i++) site.run(false);
        System.out.println(label + ": " + outcome(site, true) + ", " + outcome(site, false) + ", " + outcome(site, true));
    }

    public static void main(String[] args) {
        check("newAbsent", Caller::newAbsent);
        check("arrayOfAbsent", Caller::arrayOfAbsent);
        check("gridOfAbsent", Caller::gridOfAbsent);
        check("literalOfAbsent", Caller::literalOfAbsent);
        check("castToAbsent", Caller::castToAbsent);
        check("nullIsAbsent", Caller::nullIsAbsent);
        check("callAbsent", Caller::callAbsent);
        check("absentSuperclass", Caller::absentSuperclass);
        check("missingMethodOnNull", Caller::missingMethodOnNull);
        check("otherReturnType", Caller::otherReturnType);
        check("missingField", Caller::missingField);
        check("otherFieldType", Caller::otherFieldType);
        check("staticAsInstance", Caller::staticAsInstance);
        check("instanceAsStatic", Caller::instanceAsStatic);
        check("classAsInterface", Caller::classAsInterface);
        check("privateField", Caller::privateField);
        check("privateMethod", Caller::privateMethod);
        check("finalField", Caller::finalField);
        check("newAbstract", Caller::newAbstract);
        check("unboundNative", Caller::unboundNative);
        System.out.println("probes: " + Caller.probeInLoop(200));
    }
}
