//! The `classfile` crate over all of `java.base`, as it is and with bytes changed at random.

use std::collections::HashMap;
use std::sync::LazyLock;

use jaot::desugar::call_site_class;
use jaot::inputs::Jdk;
use jaot_classfile::flow::{ControlFlow, has_balanced_monitors};
use jaot_classfile::{ClassFile, Constant, Hierarchy, Result, check_format, frames, verify};

use crate::support::jdk;

/// In an order that depends only on the JDK.
static CLASSES: LazyLock<Vec<ClassFile>> = LazyLock::new(|| {
    let jdk = Jdk::find(Some(jdk::home())).unwrap();
    let is_in_base = |name: &String| jdk.module_of_package(name.rsplit_once('/').unwrap().0) == Some("java.base");
    jdk.class_names().filter(is_in_base).map(|name| ClassFile::parse(jdk.class_file(&name).unwrap()).unwrap()).collect()
});

static BY_NAME: LazyLock<HashMap<&str, &ClassFile>> =
    LazyLock::new(|| CLASSES.iter().map(|class| (&*class.name, class)).collect());

/// Classes by name, of which this one hides any other.
struct JavaBase<'c>(&'c ClassFile<'c>);

impl<'c> Hierarchy<'c> for JavaBase<'c> {
    type Class = &'c str;
    type Error = String;

    fn load(&mut self, name: &str) -> std::result::Result<&'c str, String> {
        BY_NAME.get(name).map(|class| &*class.name).ok_or_else(|| name.to_owned())
    }

    fn file(&self, class: &'c str) -> &'c ClassFile<'c> {
        if class == self.0.name { self.0 } else { BY_NAME[class] }
    }

    fn superclass(&self, class: &'c str) -> Option<&'c str> {
        self.file(class).superclass.as_deref()
    }

    fn is_same_runtime_package(&self, one: &'c str, other: &'c str) -> bool {
        self.file(one).package() == self.file(other).package()
    }
}

fn analyze(class: &ClassFile) -> Result<()> {
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        frames::analyze(class, method, code, &ControlFlow::new(code)?)?;
    }
    Ok(())
}

fn call_sites(class: &ClassFile) -> impl Iterator<Item = u16> {
    let constants = class.pool.entries();
    constants.filter(|(_, constant)| matches!(constant, Constant::InvokeDynamic { .. })).map(|(index, _)| index)
}

#[test]
fn every_class_is_verified_and_analyzed() {
    assert!(CLASSES.len() > 7000);
    for class in CLASSES.iter() {
        assert_eq!(check_format(class), Ok(()), "{}", class.name);
        assert_eq!(verify(&mut JavaBase(class), &class.name), Ok(()), "{}", class.name);
        assert_eq!(analyze(class), Ok(()), "{}", class.name);
    }
}

#[test]
fn no_method_is_left_to_the_interpreter_for_its_monitors() {
    for (class, method) in CLASSES.iter().flat_map(|class| class.methods.iter().map(move |method| (class, method))) {
        let is_balanced = method.code.as_ref().is_none_or(|code| has_balanced_monitors(code, &class.pool));
        assert!(is_balanced, "{}.{}", class.name, method.name);
    }
}

#[test]
fn every_call_site_is_lowered_to_sound_code() {
    let sites: Vec<_> = CLASSES.iter().flat_map(|host| call_sites(host).map(move |index| (host, index))).collect();
    assert!(sites.len() > 2000);
    for (host, index) in sites {
        let bytes = call_site_class(host, index, "Site", &|_| false)
            .unwrap_or_else(|| panic!("#{index} of {} is not lowered", host.name));
        let class = ClassFile::parse(&bytes).unwrap();
        assert_eq!(check_format(&class).and_then(|()| analyze(&class)), Ok(()), "{}", class.name);
    }
}

#[test]
fn damaged_classes_cause_no_panic() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let (mut malformed, mut rejected) = (0, 0);
    for original in CLASSES.iter().filter(|class| class.bytes.len() < 4000).cycle().take(40_000) {
        let mut bytes = original.bytes.to_vec();
        // Old versions are verified by inference.
        bytes[7] = [49, 50, 69, 69][random(4)];
        for _ in 0..=random(2) {
            // The constants come first, and the code towards the end.
            let span = bytes.len() >> random(3);
            let position = bytes.len() - 1 - random(span);
            bytes[position] = [random(256) as u8, bytes[position].wrapping_add(1), bytes[position] ^ 1][random(3)];
        }
        let Ok(class) = ClassFile::parse(&bytes) else { continue };
        call_sites(&class).for_each(|index| _ = call_site_class(&class, index, "Site", &|_| false));
        jaot_fuzz::verifier(&bytes);
        if !jaot_fuzz::parser(&bytes) {
            malformed += 1;
        } else if (&class.name, &class.superclass) == (&original.name, &original.superclass) {
            rejected += usize::from(verify(&mut JavaBase(&class), &class.name).is_err());
        }
    }
    assert!(malformed > 1000 && rejected > 1000, "{malformed} are malformed and {rejected} rejected");
}
