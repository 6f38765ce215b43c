// Rhino: finds the shortest ways through a graph of JavaScript objects.
// maven: org.mozilla:rhino:1.9.2
import org.mozilla.javascript.*;

public class Routes {
    static final Context CONTEXT = Context.enter();
    static final Scriptable SCOPE = CONTEXT.initStandardObjects();
    static final Function SCRIPT = (Function) CONTEXT.evaluateString(SCOPE, """
        function Town(name) { this.name = name; this.roads = []; this.distance = Infinity; }
        Town.prototype.reach = function (distance) {
            if (distance >= this.distance) return false;
            this.distance = distance;
            return true;
        };
        (function (seed) {
            function pick(bound) { seed = (seed * 16807 + 11) % 2147483647; return seed % bound; }
            var towns = [];
            for (var i = 0; i < 8000; i++) towns.push(new Town("town " + i));
            towns.forEach(town => { for (var n = 0; n < 4; n++) town.roads.push({ to: towns[pick(towns.length)], miles: 1 + pick(60) }); });
            towns[0].reach(0);
            for (var waiting = [towns[0]], next = 0; next < waiting.length; next++) {
                var from = waiting[next];
                from.roads.forEach(road => { if (road.to.reach(from.distance + road.miles)) waiting.push(road.to); });
            }
            return towns.filter(town => isFinite(town.distance)).reduce((sum, town) => (sum * 31 + town.distance + town.name.length) % 1000000007, 0);
        })
        """, "routes.js", 1, null);

    static long run(int seed) {
        return ((Number) SCRIPT.call(CONTEXT, SCOPE, SCOPE, new Object[] {seed})).longValue();
    }
}
