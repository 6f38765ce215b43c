//! The system properties that the VM and the platform supply.

use std::env;

use jaot_abi::linking::Class as _;
use jaot_classfile::Constant;

use crate::class::JavaString;
use crate::diagnostics::{VM_INFO, VM_NAME, vm_version};
use crate::interpreter::Compilation;
use crate::object::ObjectArray;
use crate::os::{self, machine, users};
use crate::program::embedded::JAVA_HOME;
use crate::program::{options, run};
use crate::{Env, Result, Runtime, arch, class, field, natives};

natives! {
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => vm_properties,
        "platformProperties" => platform_properties,
    }
}

/// Keys and values in turn.
fn vm_properties(env: &Env) -> Result<ObjectArray<'_>> {
    // Tools write these two into what they make, to say which JDK made it.
    let version = vm_version(env);
    let vendor = field!("java/lang/VersionProps", "VENDOR").get_static::<Option<JavaString>>(env)?;
    let library_path = trusted_text("LD_LIBRARY_PATH").map_or(String::new(), |path| path + ":");
    let defaults = [
        ("java.home", JAVA_HOME),
        ("java.class.path", &run::class_path()),
        ("java.library.path", &(library_path + "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib")),
        ("sun.boot.library.path", &format!("{JAVA_HOME}/lib")),
    ];
    // As on HotSpot, no option changes these.
    let fixed = [
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", "25"),
        ("java.vm.name", VM_NAME),
        ("java.vm.vendor", &vendor.map(|vendor| vendor.to_string()).unwrap_or_default()),
        ("java.vm.version", &version),
        ("java.vm.info", VM_INFO),
        ("jdk.debug", "release"),
        ("sun.java.command", &run::command()),
        ("sun.java.launcher", "SUN_STANDARD"),
    ];
    let for_code = options::get().code.properties(!run::has_boot_layer());
    let given = options::get().properties.iter().chain(&for_code).map(|(key, value)| (key.as_str(), value.as_str()));
    // Without it there is no bean for the compiler.
    let compiler = Runtime::is_compiler_on().then_some(("sun.management.compiler", "jaot run-time compiler"));
    let all = defaults.into_iter().chain(given).chain(fixed).chain(compiler);
    ObjectArray::collect(env, class!("java/lang/String"), all.flat_map(<[&str; 2]>::from))
}

fn trusted_text(variable: &str) -> Option<String> {
    machine::trusted_variable(variable)?.into_string().ok()
}

/// A value for each of the class's `_*_NDX` constants, at that index.
fn platform_properties(env: &Env) -> Result<ObjectArray<'_>> {
    let file = class!("jdk/internal/util/SystemProps$Raw").file();
    let directory = env::current_dir();
    let directory = directory
        .map_err(|_| env.throw("java/lang/Error", "Properties init: Could not determine current working directory."))?;
    let user = &*users::CURRENT;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (display, format, encoding) =
        (Locale::of("LC_MESSAGES"), Locale::of("LC_CTYPE"), Locale::of("LC_CTYPE").encoding);
    let value = |key: &str| -> Option<String> {
        Some(match key {
            "display_language" => display.language.clone(),
            "display_country" => display.country.clone()?,
            "format_language" => format.language.clone(),
            "format_country" => format.country.clone()?,
            "native_encoding" => encoding.clone(),
            // The runtime passes names to the system as UTF-8, whatever the locale.
            "sun_jnu_encoding" => "UTF-8".into(),
            "file_separator" => "/".into(),
            "path_separator" => ":".into(),
            "line_separator" => "\n".into(),
            "java_io_tmpdir" => "/tmp".into(),
            "os_name" => os::NAME.into(),
            "os_arch" => arch::ARCHITECTURE.into(),
            "os_version" => os::kernel_release(),
            "sun_arch_data_model" => "64".into(),
            "sun_cpu_endian" => "little".into(),
            "sun_io_unicode_encoding" => "UnicodeLittle".into(),
            "user_dir" => directory.to_string_lossy().into(),
            "user_name" => user.as_ref().map_or("?".into(), |user| text(user.name.as_ref())),
            "user_home" => {
                let home = user.as_ref().map(|user| text(user.home.as_ref())).filter(|home| home.len() > 1);
                home.or_else(|| trusted_text("HOME").filter(|home| !home.is_empty())).unwrap_or("?".into())
            }
            _ => return None,
        })
    };
    let array = ObjectArray::with_length(env, class!("java/lang/String"), file.fields.len())?;
    for field in &file.fields {
        let key = field.name.strip_prefix('_').and_then(|name| name.strip_suffix("_NDX"));
        let index = field.attributes.find_index(&file.pool, "ConstantValue").map(|index| file.pool.get(index));
        if let (Some(value), Some(Constant::Integer(index))) = (key.and_then(value), index) {
            array.set(index as usize, Some(*JavaString::new(env, &value)?));
        }
    }
    Ok(array)
}

/// What a name like `de_CH.UTF-8@euro` says. The system's locale files are not needed.
struct Locale {
    language: String,
    country: Option<String>,
    encoding: String,
}

impl Locale {
    fn of(category: &str) -> Self {
        let setting =
            ["LC_ALL", category, "LANG"].into_iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
        let setting = setting.as_deref().and_then(|it| it.split('@').next()).unwrap_or("C");
        let (name, codeset) = setting.split_once('.').map_or((setting, None), |(name, codeset)| (name, Some(codeset)));
        let is_plain = matches!(name, "C" | "POSIX");
        let (language, country) =
            name.split_once('_').map_or((name, None), |(language, country)| (language, Some(country)));
        let encoding = match codeset {
            Some(codeset) if !codeset.replace('-', "").eq_ignore_ascii_case("utf8") => codeset,
            None if is_plain => "ANSI_X3.4-1968",
            _ => "UTF-8",
        };
        Self {
            language: if is_plain { "en" } else { language }.into(),
            country: country.map(Into::into),
            encoding: encoding.into(),
        }
    }
}
