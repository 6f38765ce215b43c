package shop;

import java.io.InputStream;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import stock.api.Rate;
import stock.api.Shelf;

/** It is compiled with the right to use stock.inner and java.sql, which only some runs give it. */
public class Main {
    static void show(String what, Callable<Object> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(what + " fails: " + e.toString().replaceAll("@(0x)?[0-9a-f]{5,}", ""));
        }
    }

    static String read(InputStream in) throws Exception {
        return in == null ? null : new String(in.readAllBytes()).strip();
    }

    public static void main(String[] args) {
        Module own = Main.class.getModule();
        show("module", () -> own.getDescriptor().toNameAndVersion() + " in the boot layer: " + (own.getLayer() == ModuleLayer.boot()));
        show("properties", () -> System.getProperty("jdk.module.main") + " " + System.getProperty("jdk.module.main.class"));
        show("modules", () -> ModuleLayer.boot().modules().stream().map(Module::getName).filter(it -> !it.contains(".")).sorted().toList());
        show("services", Rate::all);
        show("passed on", () -> Level.FINE);
        show("automatic", plain.Helper::describe);
        show("optional", () -> spare.Part.origin());
        show("frame", Shelf::place);
        show("origin", Shelf::origin);
        show("added", () -> Class.forName("stock.added.Extra").getModule());
        show("not exported", () -> stock.inner.Ledger.base());
        show("not read", () -> java.sql.JDBCType.DATE);
        show("not open", () -> {
            var field = Shelf.class.getDeclaredField("count");
            field.setAccessible(true);
            return field.get(null);
        });
        show("resource", () -> read(Shelf.class.getResourceAsStream("/top.txt")));
        show("hidden resource", () -> read(Shelf.class.getResourceAsStream("/stock/inner/notes.txt")));
        show("code source", () -> Path.of(Rate.class.getProtectionDomain().getCodeSource().getLocation().toURI()).getFileName());
        show("package", () -> Rate.class.getPackage() + " is sealed: " + Rate.class.getPackage().isSealed());
        show("checksum", () -> new java.util.zip.Adler32().toString().startsWith("patched"));
        show("upgraded", () -> Class.forName("javax.tools.Upgraded").getModule());
    }
}
