// Checks that nests and sealing count only in class files that are new enough, and that a permitted subclass must be
// visible to its sealed class.
public class NestsAndSeals {
    static void check(String label, Runnable use) {
        try {
            use.run();
            System.out.println(label + ": ok");
        } catch (LinkageError e) {
            System.out.println(label + ": " + e.getClass().getSimpleName());
        }
    }

    public static void main(String[] args) {
        check("nest", () -> MemberOfAge.peek());
        check("old member", () -> MemberWithOldMember.peek());
        check("old host", () -> MemberWithOldHost.peek());
        check("public heir in another package", () -> Heirs.open());
        check("other heir in another package", () -> Heirs.shy());
        check("unlisted heir", () -> Heirs.unlisted());
        check("unlisted heir of an old class", () -> Heirs.oldUnlisted());
    }
}
