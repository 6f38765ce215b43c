//! Access control (JVMS 5.4.4), with HotSpot's messages.

use jaot_abi::image::Origin;
use jaot_abi::linking::{self, Class as _, Visibility};
use jaot_classfile::Access;

use super::{Class, Loader, Source, modules};
use crate::object::Object;
use crate::{Env, Result, method};

const ILLEGAL_ACCESS: &str = "java/lang/IllegalAccessError";

/// Why one class may not name another.
pub(super) struct Denial {
    /// The message, if the class is public and modules are to blame.
    pub modular: Option<String>,
}

impl Class {
    /// Whether its references are taken on trust: the JDK's are known to be legal, and the compiler's need not be.
    pub(super) fn is_trusted(self) -> bool {
        matches!(self.source(), Source::Carried(Origin::Library | Origin::Generated))
    }

    pub(super) fn class_access_denial(self, env: &Env, other: Class) -> Result<Option<Denial>> {
        let other = other.element();
        if self.is_trusted() || other.is_primitive() {
            return Ok(None);
        }
        match linking::visibility(self, other) {
            Visibility::Always => return Ok(None),
            Visibility::Never => return Ok(Some(Denial { modular: None })),
            Visibility::IfExported => {}
        }
        // The forms that java.lang.invoke spins name whatever a checked method handle refers to.
        if self.loader() == Loader::BOOT {
            return Ok(None);
        }
        let (Some(from), Some(to)) = (self.module(env), other.module(env)) else { return Ok(None) };
        if from == to {
            return Ok(None);
        }
        let package = other.package().replace('/', ".");
        let can_read = method!("java/lang/Module", "canRead", "(Ljava/lang/Module;)Z");
        let is_exported = method!("java/lang/Module", "isExported", "(Ljava/lang/String;Ljava/lang/Module;)Z");
        let reads: bool = can_read.call(env, (from, to))?;
        if reads && is_exported.call(env, (to, &*package, from))? {
            return Ok(None);
        }
        let describe =
            |module: Object| method!("java/lang/Module", "toString", "()Ljava/lang/String;").call(env, (module,));
        let (from, to): (String, String) = (describe(from)?, describe(to)?);
        let (from, to) = (from.replace('@', "@0x"), to.replace('@', "@0x"));
        let reason = if reads {
            format!("{to} does not export {package} to {from}")
        } else {
            format!("{from} does not read {to}")
        };
        let message = format!("class {self} (in {from}) cannot access class {other} (in {to}) because {reason}");
        Ok(Some(Denial { modular: Some(message) }))
    }

    /// Throws `IllegalAccessError` unless this class may name `other`.
    pub fn check_class_access(self, env: &Env, other: Class) -> Result<()> {
        let Some(denial) = self.class_access_denial(env, other)? else { return Ok(()) };
        let other = other.element();
        let plain =
            || format!("failed to access class {other} from class {self} ({})", modules::locate_both(env, other, self));
        Err(env.throw(ILLEGAL_ACCESS, denial.modular.unwrap_or_else(plain)))
    }

    /// Throws `IllegalAccessError` unless this class may use a member of `owner` that it names through `named`.
    pub(super) fn check_member_access(
        self,
        env: &Env,
        named: Class,
        owner: Class,
        access: Access,
        describe: impl FnOnce() -> String,
    ) -> Result<()> {
        let are_nestmates = || self.nest_host(env) == owner.nest_host(env);
        if self.is_trusted() || linking::is_member_accessible(self, named, owner, access, are_nestmates) {
            return Ok(());
        }
        let flags = [(Access::ABSTRACT, "abstract "), (Access::PROTECTED, "protected "), (Access::PRIVATE, "private ")];
        let flags: String = flags.iter().filter(|(flag, _)| access.contains(*flag)).map(|(_, word)| *word).collect();
        let place = modules::locate_both(env, self, owner);
        Err(env.throw(ILLEGAL_ACCESS, format!("class {self} tried to access {flags}{} ({place})", describe())))
    }

    /// A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(self, env: &Env) -> Class {
        if let Some(&host) = self.0.nest_host.get() {
            return host;
        }
        let host = self.generated_for().map(|host| host.nest_host(env)).or_else(|| self.claimed_nest_host(env));
        *self.0.nest_host.get_or_init(|| host.unwrap_or(self))
    }

    fn claimed_nest_host(self, env: &Env) -> Option<Class> {
        let name = self.has_file().then(|| self.file())?.nest_host()?;
        self.loader().load(env, name).ok().filter(|&host| host.has_file() && linking::is_nest_host_of(host, self))
    }
}
