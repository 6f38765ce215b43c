//! The data that an executable carries besides its code: two read-only [`Table`]s.

pub mod archive;
pub mod jimage;
pub mod native_libraries;
mod table;

pub use table::Table;

/// Each symbol marks the start of an encoded table, which knows its own size.
pub const LIBRARY_SYMBOL: &str = "jaot_library";
pub const APPLICATION_SYMBOL: &str = "jaot_application";

/// Where the carried files appear. Nobody can create a file in `/proc`, so this hides no real one.
pub const ROOT: &str = "/proc/jaot";
pub const JAVA_HOME: &str = "/proc/jaot/jdk";
/// Where the class path's jars are carried. No name there starts with a dot.
pub const JAR_FOLDER: &str = "/proc/jaot/app/";
/// Listed among the files as empty; its contents are [`Library::jimage`].
pub const JIMAGE_PATH: &str = "/proc/jaot/jdk/lib/modules";

/// What `javac --release` knows of earlier releases.
pub const SYMBOLS_PATH: &str = "/proc/jaot/jdk/lib/ct.sym";

/// The commands in `java.home/bin` other than `java`, each with the module and class that it runs. All are listed among
/// the files as empty, as it is the executable that runs in their place.
pub const TOOLS: &[(&str, &str)] = &[
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
];
pub const TOOL_FOLDER: &str = "/proc/jaot/jdk/bin/";

/// Whether a file is carried as a Zstandard frame. Those are large, and few runs read them.
pub fn is_compressed(path: &[u8]) -> bool {
    let has_end = |end: &str| path.ends_with(end.as_bytes());
    path.starts_with(JAVA_HOME.as_bytes())
        && [".jfc", ".so", "/ct.sym", "/management.properties"].into_iter().any(has_end)
}

/// The JDK's classes and resources.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    /// A [`jimage`] whose files hold just a [locator](archive::Locator).
    pub jimage: &'a [u8],
    /// The [`archive`] that those lead into.
    pub archive: &'a [u8],
    /// Class files as they are, which go before the jimage's: those that every run reads, so that a short run needs neither
    /// the index nor a decompressor, and those that patch or upgrade a module.
    pub boot_classes: Table<'a>,
    /// The [`left_out_hash`]es of the classes that `--closed-world` has left out, in order.
    pub left_out: &'a [[u8; 8]],
    /// The name of each package's module, carried or not, by the package's name in internal form.
    pub packages: Table<'a>,
}

impl<'a> Library<'a> {
    /// The parts lie in order of name, so those that every run reads are together at the end.
    pub fn encode(&self) -> Option<Vec<u8>> {
        Table::encode([
            ("archive", self.archive),
            ("archive-index", self.jimage),
            ("boot-classes", self.boot_classes.bytes()),
            ("left-out", self.left_out.as_flattened()),
            ("packages", self.packages.bytes()),
        ])
    }

    pub fn decode(table: Table<'a>) -> Option<Self> {
        Some(Self {
            jimage: table.get("archive-index")?,
            archive: table.get("archive")?,
            boot_classes: Table::new(table.get("boot-classes")?)?,
            left_out: table.get("left-out")?.as_chunks().0,
            packages: Table::new(table.get("packages")?)?,
        })
    }
}

/// FNV-1a, of a class's internal name.
pub fn left_out_hash(name: &str) -> [u8; 8] {
    name.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
        .to_le_bytes()
}

pub struct Application<'a> {
    pub launch: Launch<'a>,
    /// The contents of each file under [`ROOT`], by its absolute path. Folders are implied.
    pub files: Table<'a>,
    /// For each of [`Launch::jars`], the [list](join_list) of what its manifest's `Class-Path` stands for, written as in
    /// [`Launch::class_path`] or as an absolute path.
    pub manifests: Table<'a>,
    /// For the path of each of the JDK's [`native_libraries`], the list of the others that it is linked against.
    pub needed_libraries: Table<'a>,
}

impl<'a> Application<'a> {
    pub fn encode(&self) -> Option<Vec<u8>> {
        let launch = self.launch.encode()?;
        Table::encode([
            ("launch", &*launch),
            ("files", self.files.bytes()),
            ("manifests", self.manifests.bytes()),
            ("needed-libraries", self.needed_libraries.bytes()),
        ])
    }

    pub fn decode(table: Table<'a>) -> Option<Self> {
        let part = |name| Table::new(table.get(name)?);
        Some(Self {
            launch: Launch::decode(part("launch")?)?,
            files: part("files")?,
            manifests: part("manifests")?,
            needed_libraries: part("needed-libraries")?,
        })
    }
}

/// Texts, none of which has a zero byte, as one value of a table.
pub fn join_list(items: &[&str]) -> Vec<u8> {
    items.iter().flat_map(|item| [item, "\0"]).collect::<String>().into()
}

pub fn split_list(list: &[u8]) -> Option<impl Iterator<Item = &str>> {
    Some(str::from_utf8(list).ok()?.split_terminator('\0'))
}

/// What the `java` command would have been told, and have read from the main jar's manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch<'a> {
    /// In internal form.
    pub main_class: &'a str,
    /// The module that has it, if it is launched as with `--module`; otherwise empty.
    pub main_module: &'a str,
    /// The paths of all carried jars, which are in [`JAR_FOLDER`].
    pub jars: Vec<&'a str>,
    /// The entries of `java.class.path`: some of those, and paths from the executable's folder. A folder's ends in a slash.
    pub class_path: Vec<&'a str>,
    /// The JDK's modules that are carried, joined by commas.
    pub modules: &'a str,
    /// Those of them that the JVM would resolve, if the program has modules of its own. Some get there only by way of
    /// others that are not carried.
    pub resolved_modules: Vec<&'a str>,
    /// Options as `java` takes them: `-Xmx1g`, `-Dkey=value`. Those in `JAOT_OPTIONS` come after them.
    pub options: Vec<&'a str>,
    /// The manifest's `Add-Exports`, as `LauncherHelper.addExportsOrOpens` takes it; empty if there is none.
    pub add_exports: &'a str,
    /// Likewise its `Add-Opens`.
    pub add_opens: &'a str,
    /// Whether it says `Enable-Native-Access: ALL-UNNAMED`.
    pub enable_native_access: bool,
    /// Whether it names a `Launcher-Agent-Class`.
    pub has_launcher_agent: bool,
}

impl<'a> Launch<'a> {
    fn encode(&self) -> Option<Vec<u8>> {
        Table::encode([
            ("main-class", self.main_class.as_bytes()),
            ("main-module", self.main_module.as_bytes()),
            ("jars", &join_list(&self.jars)),
            ("class-path", &join_list(&self.class_path)),
            ("modules", self.modules.as_bytes()),
            ("resolved-modules", &join_list(&self.resolved_modules)),
            ("options", &join_list(&self.options)),
            ("add-exports", self.add_exports.as_bytes()),
            ("add-opens", self.add_opens.as_bytes()),
            ("enable-native-access", &[u8::from(self.enable_native_access)]),
            ("launcher-agent", &[u8::from(self.has_launcher_agent)]),
        ])
    }

    fn decode(table: Table<'a>) -> Option<Self> {
        let text = |key| str::from_utf8(table.get(key)?).ok();
        let list = |key| Some(split_list(table.get(key)?)?.collect());
        Some(Self {
            main_class: text("main-class")?,
            main_module: text("main-module")?,
            jars: list("jars")?,
            class_path: list("class-path")?,
            modules: text("modules")?,
            resolved_modules: list("resolved-modules")?,
            options: list("options")?,
            add_exports: text("add-exports")?,
            add_opens: text("add-opens")?,
            enable_native_access: table.get("enable-native-access")? == [1],
            has_launcher_agent: table.get("launcher-agent")? == [1],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_survives_encoding() {
        let full = Launch {
            main_class: "p/Main",
            main_module: "m",
            jars: vec!["/a.jar", "/b c.jar"],
            class_path: vec!["/a.jar", "conf/", "/b c.jar"],
            modules: "java.base,java.sql",
            resolved_modules: vec!["java.base"],
            options: vec!["-Dempty=", "-ea"],
            add_exports: "java.base/sun.nio.ch",
            add_opens: "java.base/java.lang java.base/java.util",
            enable_native_access: true,
            has_launcher_agent: true,
        };
        for launch in [full, Launch::default()] {
            let bytes = launch.encode().unwrap();
            assert_eq!(Launch::decode(Table::new(&bytes).unwrap()), Some(launch));
        }
    }
}
