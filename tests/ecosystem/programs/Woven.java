// AspectJ: its agent weaves an aspect into classes as they are loaded.
// maven: org.aspectj:aspectjweaver:1.9.27
// options: -javaagent:{aspectjweaver} -Dorg.aspectj.weaver.loadtime.configuration=file:../programs/aspects.xml
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.*;

public class Woven {
    @Aspect
    public static class Doubling {
        @Around("execution(int Woven.Account.*(..))")
        public Object around(ProceedingJoinPoint call) throws Throwable {
            System.out.println(call.getSignature() + " " + java.util.List.of(call.getArgs()));
            return (Integer) call.proceed() * 2;
        }
    }

    static class Account {
        int interest(int years) {
            return years * 3;
        }
    }

    public static void main(String[] args) {
        System.out.println(new Account().interest(7));
    }
}
