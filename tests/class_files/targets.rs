//! The host's class library, as a build for another processor sees it.

use jaot::inputs::Jdk;
use jaot_abi::processor::Processor;
use jaot_classfile::{ClassFile, Constant, Instruction, check_format};

use crate::support::jdk;

const ARCHITECTURE: &str = "jdk/internal/util/Architecture";

fn jdk_for(target: Processor) -> Jdk {
    Jdk::find_for(target, Some(jdk::home()), None).unwrap()
}

fn class(jdk: &Jdk, name: &str) -> ClassFile<'static> {
    let class = ClassFile::parse(jdk.class_file(name).unwrap()).unwrap();
    check_format(&class).unwrap();
    class
}

#[test]
fn the_library_takes_itself_for_the_targets() {
    for (target, name, test) in [(Processor::X86_64, "x64", "isX64"), (Processor::Aarch64, "aarch64", "isAARCH64")] {
        let jdk = jdk_for(target);
        let architecture = class(&jdk, ARCHITECTURE);
        let true_ones = architecture.methods.iter().filter(|method| {
            let first = method.code.as_ref().and_then(|code| code.instructions().next());
            method.descriptor == "()Z" && matches!(first, Some(Ok((_, Instruction::Int(1)))))
        });
        assert_eq!(Vec::from_iter(true_ones.map(|it| &*it.name)), [test, "is64bit", "isLittleEndian"]);
        assert!(architecture.pool.texts().any(|text| text == name));

        let properties = class(&jdk, "jdk/internal/util/PlatformProps");
        let true_ones = properties.fields.iter().filter(|field| {
            let value = field.attributes.find_index(&properties.pool, "ConstantValue").unwrap();
            field.name.starts_with("TARGET_ARCH_IS_") && properties.pool.get(value) == Constant::Integer(1)
        });
        assert_eq!(Vec::from_iter(true_ones.map(|it| &*it.name)), [format!("TARGET_ARCH_IS_{}", name.to_uppercase())]);

        let release = String::from_utf8(jdk.file("release".as_ref()).unwrap()).unwrap();
        assert!(release.contains(&format!("OS_ARCH=\"{}\"", target.name())), "{release}");
        assert_eq!(jdk.has_libraries_for_target(), target == Processor::HOST);
    }
    assert_ne!(jdk_for(Processor::X86_64).fingerprint(), jdk_for(Processor::Aarch64).fingerprint());
}

#[test]
fn no_class_names_the_other_platform() {
    let platforms = ["linux-amd64", "linux-aarch64"];
    for (target, own) in Processor::ALL.into_iter().zip(platforms) {
        let jdk = jdk_for(target);
        let image = jdk.image();
        let locations = image.used_location_offsets().map(|offset| image.location(offset).unwrap());
        let classes: Vec<_> = locations.filter(|it| image.name(it).unwrap()[3] == "class").collect();
        for platform in platforms {
            let text = [&(platform.len() as u16).to_be_bytes(), platform.as_bytes()].concat();
            let finder = memchr::memmem::Finder::new(&text);
            let count = classes.iter().filter(|it| finder.find(jdk.contents(it).unwrap()).is_some()).count();
            assert!(if platform == own { count >= jdk.modules().count() } else { count == 0 }, "{count} {platform}");
        }
    }
}

/// Of the flags whose values depend on the processor, the runtime translates `O_NOFOLLOW` and `O_DIRECT`.
#[test]
fn the_library_opens_files_with_no_flags_but_the_known_ones() {
    let constants = class(&jdk_for(Processor::HOST), "sun/nio/fs/UnixConstants");
    let flags: Vec<_> = constants.fields.iter().filter_map(|field| field.name.strip_prefix("O_")).collect();
    assert_eq!(flags.join(" "), "RDONLY WRONLY RDWR APPEND CREAT EXCL TRUNC SYNC DSYNC NOFOLLOW DIRECT");
}
