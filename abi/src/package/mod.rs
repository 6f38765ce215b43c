//! The data that an executable carries besides its code: two read-only [`Table`]s.

pub mod archive;
pub mod jimage;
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

/// The JDK's classes and resources.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    /// A [`jimage`] whose files hold just a [locator](archive::Locator).
    pub jimage: &'a [u8],
    /// The [`archive`] that those lead into.
    pub archive: &'a [u8],
    /// The classes that every run reads, once more, as they are, so that a short run needs neither the index nor a decompressor.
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
}

impl<'a> Application<'a> {
    pub fn encode(&self) -> Option<Vec<u8>> {
        let launch = self.launch.encode()?;
        Table::encode([("launch", &*launch), ("files", self.files.bytes()), ("manifests", self.manifests.bytes())])
    }

    pub fn decode(table: Table<'a>) -> Option<Self> {
        let part = |name| Table::new(table.get(name)?);
        Some(Self { launch: Launch::decode(part("launch")?)?, files: part("files")?, manifests: part("manifests")? })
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
    /// The paths of the carried jars, which are in [`JAR_FOLDER`], in search order.
    pub jars: Vec<&'a str>,
    /// The entries of `java.class.path`: those jars, and paths from the executable's folder. A folder's ends in a slash.
    pub class_path: Vec<&'a str>,
    /// The JDK's modules that are carried, joined by commas.
    pub modules: &'a str,
    /// Options as `java` takes them: `-Xmx1g`, `-Dkey=value`. Those in `JAOT_OPTIONS` come after them.
    pub options: Vec<&'a str>,
    /// The manifest's `Add-Exports`, as `LauncherHelper.addExportsOrOpens` takes it; empty if there is none.
    pub add_exports: &'a str,
    /// Likewise its `Add-Opens`.
    pub add_opens: &'a str,
    /// Whether it says `Enable-Native-Access: ALL-UNNAMED`.
    pub enable_native_access: bool,
}

impl<'a> Launch<'a> {
    fn encode(&self) -> Option<Vec<u8>> {
        Table::encode([
            ("main-class", self.main_class.as_bytes()),
            ("jars", &join_list(&self.jars)),
            ("class-path", &join_list(&self.class_path)),
            ("modules", self.modules.as_bytes()),
            ("options", &join_list(&self.options)),
            ("add-exports", self.add_exports.as_bytes()),
            ("add-opens", self.add_opens.as_bytes()),
            ("enable-native-access", &[u8::from(self.enable_native_access)]),
        ])
    }

    fn decode(table: Table<'a>) -> Option<Self> {
        let text = |key| str::from_utf8(table.get(key)?).ok();
        let list = |key| Some(split_list(table.get(key)?)?.collect());
        Some(Self {
            main_class: text("main-class")?,
            jars: list("jars")?,
            class_path: list("class-path")?,
            modules: text("modules")?,
            options: list("options")?,
            add_exports: text("add-exports")?,
            add_opens: text("add-opens")?,
            enable_native_access: table.get("enable-native-access")? == [1],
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
            jars: vec!["/a.jar", "/b c.jar"],
            class_path: vec!["/a.jar", "conf/", "/b c.jar"],
            modules: "java.base,java.sql",
            options: vec!["-Dempty=", "-ea"],
            add_exports: "java.base/sun.nio.ch",
            add_opens: "java.base/java.lang java.base/java.util",
            enable_native_access: true,
        };
        for launch in [full, Launch::default()] {
            let bytes = launch.encode().unwrap();
            assert_eq!(Launch::decode(Table::new(&bytes).unwrap()), Some(launch));
        }
    }
}
