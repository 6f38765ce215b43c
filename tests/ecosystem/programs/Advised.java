// Byte Buddy: transforms a class as it is loaded.
// maven: net.bytebuddy:byte-buddy:1.18.17
// maven: net.bytebuddy:byte-buddy-agent:1.18.17
// options: -javaagent:{byte-buddy-agent}
import static net.bytebuddy.matcher.ElementMatchers.named;

import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.asm.Advice;

public class Advised {
    static class Till {
        static int total(int net) {
            return net * 119 / 100;
        }
    }

    static class Logging {
        @Advice.OnMethodExit
        static void after(@Advice.Origin String method, @Advice.Return(readOnly = false) int result) {
            System.out.println(method + " gives " + result++);
        }
    }

    public static void main(String[] args) {
        new AgentBuilder.Default().disableClassFormatChanges().with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION).type(named("Advised$Till"))
                .transform((builder, type, loader, module, domain) -> builder.visit(Advice.to(Logging.class).on(named("total"))))
                .installOn(ByteBuddyAgent.getInstrumentation());
        System.out.println(Till.total(200));
    }
}
