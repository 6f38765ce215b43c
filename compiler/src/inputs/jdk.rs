//! The user's JDK, whose classes are read from its `lib/modules`. Classes and packages are named in internal form.
//!
//! If it is for another processor than the executable, its files are shown [as the target's JDK has them](retarget).

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jaot_abi::jdk::{INJECTED_FIELDS, REPLACED_METHODS};
use jaot_abi::package::jimage::{Jimage, Location};
use jaot_abi::processor::Processor;
use jaot_classfile::{ClassFile, check_format, package_of};
use memmap2::Mmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::ModuleInfo;
use super::{JAVA_VERSION, Jar, find_jdk, retarget};
use crate::trim::Modules;

const DAMAGED: &str = "its lib/modules is damaged";

pub struct Jdk {
    home: PathBuf,
    /// The processor that it was built for.
    processor: Processor,
    /// The folder of a JDK that runs on this machine, if one is known.
    host_home: Option<PathBuf>,
    image: Jimage<'static>,
    /// The files of the image that differ for the target, by their offsets.
    retargeted: FxHashMap<u64, &'static [u8]>,
    fingerprint: blake3::Hash,
    /// The module of each package that has classes.
    packages: FxHashMap<&'static str, &'static str>,
    modules: BTreeMap<&'static str, ModuleInfo>,
    /// The processor that the executable is for.
    pub target: Processor,
    /// Those that the executable is to have, if not all.
    pub carried: Option<Modules>,
    /// The boot layer's, if the application has modules of its own.
    resolved: Option<FxHashSet<String>>,
    exported: FxHashSet<String>,
    providers: FxHashMap<String, Vec<String>>,
    /// The class files that patch or upgrade its modules, and the modules that are upgraded.
    overlay: BTreeMap<&'static str, &'static [u8]>,
    upgraded: FxHashSet<&'static str>,
}

impl Jdk {
    /// Opens the JDK in the folder that the user has named, or else the one that is found, to build for this machine.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        Self::find_for(Processor::HOST, named, None)
    }

    /// Like [`Self::find`], but `of_target` is opened if there is one. The other JDK then only serves to run Java code.
    pub fn find_for(target: Processor, named: Option<&Path>, of_target: Option<&Path>) -> Result<Self> {
        let Some(of_target) = of_target else { return Self::open("--jdk", &find_jdk::find(named)?, target) };
        let mut jdk = Self::open("--target-jdk", &find_jdk::named("--target-jdk", of_target)?, target)?;
        ensure!(
            jdk.processor == target,
            "--target-jdk names {}, which is for {}: give it the folder of a JDK for {target}, or leave it out",
            of_target.display(),
            jdk.processor
        );
        if let Some(named) = named {
            jdk.host_home = Some(find_jdk::named("--jdk", named)?);
        }
        Ok(jdk)
    }

    fn open(option: &str, home: &Path, target: Processor) -> Result<Self> {
        Self::read(home, target).map_err(|error| {
            let home = home.display();
            anyhow!("the JDK in {home} cannot be used ({error:#}): name another JDK {JAVA_VERSION} with {option}")
        })
    }

    fn read(home: &Path, target: Processor) -> Result<Self> {
        let file = File::open(home.join("lib/modules")).context("its lib/modules cannot be read")?;
        // SAFETY: a JDK is updated by replacing its files, since every running JVM has this one mapped too.
        let bytes: &[u8] = Box::leak(Box::new(unsafe { Mmap::map(&file) }?));
        let image = Jimage::parse(bytes).context(DAMAGED)?;

        // The index has every entry's size, and the time catches a change that keeps them all.
        let metadata = file.metadata()?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&bytes[..bytes.len() - image.contents.len()]);
        hasher.update([metadata.mtime(), metadata.mtime_nsec()].map(i64::to_le_bytes).as_flattened());
        hasher.update(target.name().as_bytes());

        let mut jdk = Self {
            home: home.to_owned(),
            processor: target,
            host_home: None,
            image,
            retargeted: FxHashMap::default(),
            fingerprint: hasher.finalize(),
            packages: FxHashMap::default(),
            modules: BTreeMap::new(),
            target,
            carried: None,
            exported: FxHashSet::default(),
            providers: FxHashMap::default(),
            resolved: None,
            overlay: BTreeMap::new(),
            upgraded: FxHashSet::default(),
        };
        jdk.index_modules()?;
        jdk.retarget()?;
        jdk.check_departures()?;
        Ok(jdk)
    }

    fn index_modules(&mut self) -> Result<()> {
        let image = self.image;
        for offset in image.used_location_offsets() {
            let location = image.location(offset).context(DAMAGED)?;
            ensure!(!location.is_compressed(), "its lib/modules was compressed by jlink");
            let (name, bytes) = image.name(&location).zip(image.stored(&location)).context(DAMAGED)?;
            match name {
                [module, "", "module-info", "class"] => {
                    self.add_module(module, ModuleInfo::parse(bytes).context(DAMAGED)?)
                }
                [module, package, _, "class"] if !package.is_empty() => _ = self.packages.insert(package, module),
                _ => {}
            }
        }
        Ok(())
    }

    fn retarget(&mut self) -> Result<()> {
        let image = self.image;
        self.processor = retarget::processor_of(image)?;
        self.host_home = (self.processor == Processor::HOST).then(|| self.home.clone());
        if self.processor != self.target {
            let convert = |location: Location| {
                let (name, bytes) = image.name(&location).zip(image.stored(&location))?;
                Some((location.offset, &*retarget::library_file(name, bytes, self.processor, self.target)?.leak()))
            };
            self.retargeted = image.used_location_offsets().filter_map(|it| convert(image.location(it)?)).collect();
        }
        Ok(())
    }

    fn add_module(&mut self, name: &'static str, info: ModuleInfo) {
        self.exported.extend(info.exports.iter().filter(|(_, targets)| targets.is_empty()).map(|it| it.0.clone()));
        for (service, providers) in &info.provides {
            self.providers.entry(service.clone()).or_default().extend_from_slice(providers);
        }
        self.modules.insert(name, info);
    }

    /// Puts the classes of jars before one of its modules' own. If `is_upgrade`, the last jar takes the module's place.
    pub(super) fn overlay<'a>(
        &mut self,
        module: &str,
        jars: impl Iterator<Item = &'a Jar>,
        is_upgrade: bool,
    ) -> Result<()> {
        let module = *self.modules.get_key_value(module).expect("it is one of the JDK's").0;
        if is_upgrade {
            self.upgraded.insert(module);
            self.exported.retain(|package| self.packages.get(&**package) != Some(&module));
            self.packages.retain(|_, owner| *owner != module);
        }
        for (jar, file) in jars.flat_map(|jar| jar.files().map(move |file| (jar, file))) {
            let Some(name) = file.name.strip_suffix(".class").filter(|name| !name.starts_with("META-INF/")) else {
                continue;
            };
            let corrupt = |fault: String| anyhow!("{name} in {} is corrupt ({fault}): compile it again", jar.name());
            let bytes = &*file.read().map_err(|error| corrupt(error.to_string()))?.into_owned().leak();
            if name == "module-info" && is_upgrade {
                self.add_module(module, ModuleInfo::parse(bytes).map_err(|error| corrupt(error.to_string()))?);
            } else if name.contains('/') {
                ClassFile::parse(bytes).and_then(|class| check_format(&class)).map_err(|it| corrupt(it.to_string()))?;
                self.packages.insert(package_of(name), module);
                self.overlay.entry(name).or_insert(bytes);
            }
            self.fingerprint = blake3::hash(&[self.fingerprint.as_bytes(), module.as_bytes(), bytes].concat());
        }
        self.check_departures().with_context(|| format!("the patched {module} cannot be used"))
    }

    pub fn overlaid_classes(&self) -> impl Iterator<Item = (&'static str, &'static [u8])> {
        self.overlay.iter().map(|(&name, &bytes)| (name, bytes))
    }

    pub fn is_upgraded(&self, module: &str) -> bool {
        self.upgraded.contains(module)
    }

    /// The folder of the JDK that runs Java code for the build: this one, unless it is for another machine.
    pub fn host_home(&self) -> Result<PathBuf> {
        self.host_home.clone().or_else(find_jdk::for_host).with_context(|| {
            format!(
                "modules and signed jars need a JDK that runs here, and the one in {} is for {}: name that one with \
                 --target-jdk, and a JDK {JAVA_VERSION} for {} with --jdk",
                self.home.display(),
                self.processor,
                Processor::HOST
            )
        })
    }

    /// That JDK's `java`, which sees nothing of this process's environment.
    pub fn java(&self) -> Result<Command> {
        let mut command = Command::new(path::absolute(self.host_home()?.join("bin/java"))?);
        command.env_clear().env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
        command.args(["-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xlog:disable"]);
        Ok(command)
    }

    /// Makes sure that the classes which the runtime alters are as it expects.
    fn check_departures(&self) -> Result<()> {
        let parse = |name: &str| -> Result<ClassFile> {
            let bytes = self.class_file(name).with_context(|| format!("it has no class {name}"))?;
            ClassFile::parse(bytes).with_context(|| format!("its class {name} is damaged"))
        };
        for (class, name, descriptor) in REPLACED_METHODS {
            if parse(class)?.find_method(name, descriptor).is_none() {
                bail!("it has no method {class}.{name}{descriptor}, which jaot replaces");
            }
        }
        for injected in INJECTED_FIELDS {
            if parse(injected.class)?.fields.iter().any(|field| field.name == injected.name) {
                bail!("it already has the field {}.{}, which jaot adds", injected.class, injected.name);
            }
        }
        Ok(())
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Its `lib/modules`, in which every entry is whole and none is compressed. It knows nothing of the target.
    pub fn image(&self) -> Jimage<'static> {
        self.image
    }

    /// The contents of a file of the image, as the executable is to have them.
    pub fn contents(&self, location: &Location) -> Option<&'static [u8]> {
        // An empty file may have the offset of the next.
        let retargeted = self.retargeted.get(&location.offset).filter(|_| location.size > 0);
        retargeted.copied().or_else(|| self.image.stored(location))
    }

    /// A file under its folder, as the executable is to have it.
    pub fn file(&self, name: &Path) -> Result<Vec<u8>> {
        let path = self.home.join(name);
        let bytes = fs::read(&path)
            .map_err(|error| anyhow!("cannot read {} ({error}): check the JDK's permissions", path.display()))?;
        let release = str::from_utf8(&bytes).ok().filter(|_| name == Path::new("release"));
        Ok(release.map(|text| retarget::release_file(text, self.processor, self.target).into()).unwrap_or(bytes))
    }

    /// Whether the executable can load its native libraries.
    pub fn has_libraries_for_target(&self) -> bool {
        self.processor == self.target
    }

    /// Changes whenever the class library does, and with the target.
    pub fn fingerprint(&self) -> blake3::Hash {
        self.fingerprint
    }

    pub fn class_file(&self, name: &str) -> Option<&'static [u8]> {
        let module = self.module_of_package(package_of(name)).filter(|module| !self.is_upgraded(module));
        self.overlay.get(name).copied().or_else(|| self.contents(&self.image.find_class(module?, name)?))
    }

    /// Every class but the `module-info`s, in an order that depends only on the JDK.
    pub fn class_names(&self) -> impl Iterator<Item = String> {
        let class_name = |location: Location| match self.image.name(&location)? {
            [_, package, name, "class"] if !package.is_empty() => Some(format!("{package}/{name}")),
            _ => None,
        };
        self.image.used_location_offsets().filter_map(move |offset| class_name(self.image.location(offset)?))
    }

    /// Each package that has classes, with its module.
    pub fn packages(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.packages.iter().map(|(&package, &module)| (package, module))
    }

    pub fn module_of_package(&self, package: &str) -> Option<&'static str> {
        self.packages.get(package).copied()
    }

    pub fn module_of_class(&self, name: &str) -> Option<&'static str> {
        self.module_of_package(package_of(name))
    }

    pub fn modules(&self) -> impl Iterator<Item = &'static str> {
        self.modules.keys().copied()
    }

    /// The modules that one requires, if the JDK has it.
    pub fn required_by(&self, module: &str) -> Option<impl Iterator<Item = &'static str>> {
        let required = self.modules.get(module)?.needs();
        Some(required.filter_map(|name| self.modules.get_key_value(name)).map(|(&name, _)| name))
    }

    pub fn module_info(&self, module: &str) -> Option<&ModuleInfo> {
        self.modules.get(module)
    }

    pub(super) fn set_resolved(&mut self, modules: FxHashSet<String>) {
        self.resolved = Some(modules);
    }

    /// Whether the JVM would have it in the boot layer. That is known only of an application with modules of its own.
    pub fn is_resolved(&self, module: &str) -> Option<bool> {
        Some(self.resolved.as_ref()?.contains(module))
    }

    /// Whether a class is in a module that the executable will lack.
    pub fn lacks(&self, class: &str) -> bool {
        let is_carried = |module| self.carried.as_ref().is_none_or(|carried| carried.contains(module));
        self.module_of_class(class).is_some_and(|module| !is_carried(module) || self.is_resolved(module) == Some(false))
    }

    /// Whether its module exports the package to all.
    pub fn is_exported(&self, package: &str) -> bool {
        self.exported.contains(package)
    }

    pub fn services_used_by(&self, module: &str) -> &[String] {
        self.modules.get(module).map_or(&[], |info| &info.uses)
    }

    /// The classes that the JDK's modules provide for a service.
    pub fn providers(&self, service: &str) -> Vec<String> {
        self.providers.get(service).cloned().unwrap_or_default()
    }
}
