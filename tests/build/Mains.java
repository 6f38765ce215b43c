// Classes that `java` can and cannot launch. Each one whose name starts with "Try" is tried.

class Plain { public static void main(String[] args) {} }
class Instance { void main() {} }
interface StaticInInterface { static void main(String[] args) {} }
interface Default { default void main(String[] args) {} }

class TryInheritedStatic extends Plain {}
class TryInheritedInstance extends Instance {}
class TryInheritedDefault implements Default {}
class TryInterfaceStatic implements StaticInInterface {}
interface TryInterface { static void main() {} }
class TryNone {}
class TryPrivate { private static void main(String[] args) {} }
class TryPrivateBesideUsable { private static void main(String[] args) {} void main() {} }
class TryResult { public static int main(String[] args) { return 0; } }
class TryOtherParameters { public static void main(String arg) {} }
abstract class TryAbstract { void main() {} }
class TryPrivateConstructor { private TryPrivateConstructor() {} void main() {} }
class TryConstructorParameter { TryConstructorParameter(int n) {} void main() {} }
