//! `LambdaMetafactory`: the site's class implements the functional interface, and keeps what is captured in fields.

use jaot_classfile::Instruction::*;
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{Access, FieldType, HandleKind, InvokeKind, Kind, MemberRef, MethodType, StackOp, Storage};

use super::conversion::{box_primitive, convert, is_adaptable};
use super::site::{Site, Variable};
use super::{INSTANCE_FIELD, OBJECT, SERIALIZABLE};

const FLAG_SERIALIZABLE: i32 = 1;
const FLAG_MARKERS: i32 = 2;
const FLAG_BRIDGES: i32 = 4;

pub fn metafactory(site: &Site, is_serializable: &dyn Fn(&str) -> bool) -> Option<ClassWriter> {
    Lambda::new(site, site.arguments.try_into().ok()?)?.unserializable_class(is_serializable)
}

pub fn alt_metafactory(site: &Site, is_serializable: &dyn Fn(&str) -> bool) -> Option<ClassWriter> {
    let (&[erased, implementation, instantiated, flags], mut rest) = site.arguments.split_first_chunk()?;
    let mut lambda = Lambda::new(site, [erased, implementation, instantiated])?;
    let flags = site.integer(flags)?;
    let mut counted_list = |flag: i32| {
        let count = if flags & flag == 0 { 0 } else { site.integer(*rest.split_off_first()?)? };
        rest.split_off(..usize::try_from(count).ok()?)
    };
    for &marker in counted_list(FLAG_MARKERS)? {
        lambda.implement(site.host.pool.class_name(marker).ok()?);
    }
    for &bridge in counted_list(FLAG_BRIDGES)? {
        let bridge = site.method_descriptor(bridge).filter(|bridge| !lambda.descriptors.contains(bridge))?;
        lambda.descriptors.push(bridge);
    }
    if !rest.is_empty() {
        return None;
    }
    if flags & FLAG_SERIALIZABLE == 0 {
        return lambda.unserializable_class(is_serializable);
    }
    // The serialised form names the class that declares the implementation, which only resolution could tell.
    if lambda.kind != HandleKind::NewInvokeSpecial && access_in_host(site, lambda.implementation).is_none() {
        return None;
    }
    if !lambda.interfaces.iter().any(|interface| is_serializable(interface)) {
        lambda.implement(SERIALIZABLE);
    }
    let mut class = lambda.class()?;
    class.method(Access::PRIVATE | Access::FINAL, "writeReplace", "()Ljava/lang/Object;", |code| {
        lambda.write_replace(code)
    });
    Some(class)
}

/// The flags of a method, if the host itself declares it.
fn access_in_host(site: &Site, method: MemberRef) -> Option<Access> {
    let index = site.host.find_method(method.name, method.descriptor).filter(|_| method.class == site.host.name)?;
    Some(site.host.methods[usize::from(index)].access)
}

struct Lambda<'a> {
    site: &'a Site<'a>,
    /// The functional interface comes first.
    interfaces: Vec<&'a str>,
    /// The erased descriptor of the interface's method, and then those of its bridges.
    descriptors: Vec<&'a str>,
    /// The method's descriptor with the type arguments of this site.
    instantiated: &'a str,
    kind: HandleKind,
    implementation: MemberRef<'a>,
}

impl<'a> Lambda<'a> {
    fn new(site: &'a Site<'a>, [erased, implementation, instantiated]: [u16; 3]) -> Option<Self> {
        let (kind, implementation) = site.host.pool.method_handle(implementation).ok()?;
        let lambda = Self {
            site,
            interfaces: vec![site.method_type.result?.class_name()?],
            descriptors: vec![site.method_descriptor(erased)?],
            instantiated: site.method_descriptor(instantiated)?,
            kind,
            implementation,
        };
        (!site.name.starts_with('<')).then_some(lambda)
    }

    fn implement(&mut self, interface: &'a str) {
        if !self.interfaces.contains(&interface) {
            self.interfaces.push(interface);
        }
    }

    /// The JDK gives one whose interface is serialisable methods that refuse serialisation.
    fn unserializable_class(&self, is_serializable: &dyn Fn(&str) -> bool) -> Option<ClassWriter> {
        if self.interfaces.iter().any(|interface| is_serializable(interface)) { None } else { self.class() }
    }

    fn class(&self) -> Option<ClassWriter> {
        let site = self.site;
        let call = Call::new(self)?;
        let captures: String = site.method_type.parameters().map(FieldType::descriptor).collect();
        let constructor = format!("({captures})V");
        let construct = |code: &mut Assembler| {
            code.with_class(New, &site.class_name).emit(Stack(StackOp::Dup));
            for parameter in Variable::parameters(site.method_type, 0) {
                code.emit(parameter.load());
            }
            code.invoke(InvokeKind::Special, &site.class_name, "<init>", &constructor);
        };

        let instance_type = site.method_type.result?.descriptor();
        let mut class = site.class(|code| {
            if captures.is_empty() {
                code.field(GetStatic, &site.class_name, INSTANCE_FIELD, instance_type);
            } else {
                construct(code);
            }
            code.emit(Return(Some(Kind::Reference)));
        });
        if captures.is_empty() {
            class.field(
                Access::PRIVATE | Access::STATIC | Access::FINAL | Access::SYNTHETIC,
                INSTANCE_FIELD,
                instance_type,
            );
            class.method(Access::STATIC, "<clinit>", "()V", |code| {
                construct(code);
                code.field(PutStatic, &site.class_name, INSTANCE_FIELD, instance_type).emit(Return(None));
            });
        }

        self.interfaces.iter().for_each(|interface| class.interface(interface));
        for (field, ty) in self.captures() {
            class.field(Access::PRIVATE | Access::FINAL, &field, ty.descriptor());
        }
        class.method(Access::PRIVATE, "<init>", &constructor, |code| {
            code.emit(Load(Kind::Reference, 0)).invoke(InvokeKind::Special, OBJECT, "<init>", "()V");
            for ((field, ty), parameter) in self.captures().zip(Variable::parameters(site.method_type, 1)) {
                code.emit(Load(Kind::Reference, 0)).emit(parameter.load());
                code.field(PutField, &site.class_name, &field, ty.descriptor());
            }
            code.emit(Return(None));
        });
        for (position, descriptor) in self.descriptors.iter().enumerate() {
            let erased = MethodType::parse(descriptor).ok().filter(|&erased| call.serves(erased))?;
            let access = if position == 0 { Access::PUBLIC } else { Access::PUBLIC | Access::BRIDGE };
            class.method(access, site.name, descriptor, |code| call.forward(code, erased));
        }
        Some(class)
    }

    /// The name and type of each field, as the JDK has them: libraries look for them by reflection.
    fn captures(&self) -> impl Iterator<Item = (String, FieldType<'a>)> {
        (1..).zip(self.site.method_type.parameters()).map(|(number, ty)| (format!("arg${number}"), ty))
    }

    fn load_capture(&self, code: &mut Assembler, field: &str, ty: FieldType) {
        code.emit(Load(Kind::Reference, 0)).field(GetField, &self.site.class_name, field, ty.descriptor());
    }

    fn write_replace(&self, code: &mut Assembler) {
        const SERIALIZED_LAMBDA: &str = "java/lang/invoke/SerializedLambda";
        let MemberRef { class, name, descriptor, .. } = self.implementation;
        code.with_class(New, SERIALIZED_LAMBDA).emit(Stack(StackOp::Dup));
        code.with_class(|index| Constant { index, wide: false }, &self.site.host.name);
        code.string(self.interfaces[0]).string(self.site.name).string(self.descriptors[0]);
        code.emit(Int(self.kind as i32)).string(class).string(name).string(descriptor).string(self.instantiated);
        code.emit(Int(self.captures().count() as i32)).with_class(NewReferenceArray, OBJECT);
        for (position, (field, ty)) in (0..).zip(self.captures()) {
            code.emit(Stack(StackOp::Dup)).emit(Int(position));
            self.load_capture(code, &field, ty);
            box_primitive(code, ty.storage());
            code.emit(ArrayStore(Storage::Reference));
        }
        let strings = |count| "Ljava/lang/String;".repeat(count);
        let constructor = format!("(Ljava/lang/Class;{}I{}[Ljava/lang/Object;)V", strings(3), strings(4));
        code.invoke(InvokeKind::Special, SERIALIZED_LAMBDA, "<init>", &constructor).emit(Return(Some(Kind::Reference)));
    }
}

/// The call of a lambda's implementation, whose types are known to fit those of the site.
struct Call<'a> {
    lambda: &'a Lambda<'a>,
    kind: InvokeKind,
    /// The method handle's descriptor: a receiver is its first parameter, and a constructed object its result.
    descriptor: String,
    instantiated: MethodType<'a>,
}

impl<'a> Call<'a> {
    fn new(lambda: &'a Lambda<'a>) -> Option<Self> {
        let method = lambda.implementation;
        let is_private = access_in_host(lambda.site, method).is_some_and(|access| access.contains(Access::PRIVATE));
        let kind = match lambda.kind {
            HandleKind::InvokeStatic => InvokeKind::Static,
            HandleKind::NewInvokeSpecial => InvokeKind::Special,
            HandleKind::InvokeSpecial if !is_private => return None,
            HandleKind::InvokeVirtual | HandleKind::InvokeInterface | HandleKind::InvokeSpecial => {
                if method.is_interface { InvokeKind::Interface } else { InvokeKind::Virtual }
            }
            _ => return None,
        };
        let owner = FieldType::descriptor_of_class(method.class);
        let descriptor = match kind {
            InvokeKind::Static => method.descriptor.to_owned(),
            InvokeKind::Special => format!("{}{owner}", method.descriptor.strip_suffix('V')?),
            _ => format!("({owner}{}", method.descriptor.strip_prefix('(')?),
        };
        let handle = MethodType::parse(&descriptor).ok()?;
        let instantiated = MethodType::parse(lambda.instantiated).ok()?;

        let has_receiver = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        let mut wanted = handle.parameters();
        let captures_fit = lambda.site.method_type.parameters().enumerate().all(|(position, captured)| {
            let may_be_subclass = has_receiver && position == 0 && captured.kind() == Kind::Reference;
            wanted.next().is_some_and(|wanted| may_be_subclass || wanted == captured)
        });
        let arguments_fit = instantiated
            .parameters()
            .all(|given| wanted.next().is_some_and(|wanted| is_adaptable(given, wanted, false)));
        let result_fits = instantiated
            .result
            .is_none_or(|wanted| handle.result.is_some_and(|given| is_adaptable(given, wanted, true)));
        let fits = wanted.count() == 0 && captures_fit && arguments_fit && result_fits;
        fits.then_some(Self { lambda, kind, descriptor, instantiated })
    }

    /// Whether `erased` differs from the instantiated type in its classes only.
    fn serves(&self, erased: MethodType) -> bool {
        let shape = |method: MethodType| method.parameters().map(FieldType::storage).collect::<Vec<_>>();
        shape(erased) == shape(self.instantiated)
            && erased.result.map(FieldType::storage) == self.instantiated.result.map(FieldType::storage)
    }

    /// The body of the interface's method, or of a bridge.
    fn forward(&self, code: &mut Assembler, erased: MethodType) {
        let method = self.lambda.implementation;
        let handle = MethodType::parse(&self.descriptor).expect("it was parsed when the call was made");
        if self.kind == InvokeKind::Special {
            code.with_class(New, method.class).emit(Stack(StackOp::Dup));
        }
        let mut wanted = handle.parameters();
        for ((field, ty), wanted) in self.lambda.captures().zip(&mut wanted) {
            self.lambda.load_capture(code, &field, ty);
            convert(code, ty, wanted);
        }
        for ((parameter, instantiated), wanted) in
            Variable::parameters(erased, 1).zip(self.instantiated.parameters()).zip(wanted)
        {
            code.emit(parameter.load());
            convert(code, parameter.ty, instantiated);
            convert(code, instantiated, wanted);
        }
        let index = code.pool.method(method.class, method.name, method.descriptor, method.is_interface);
        code.append(Invoke(self.kind, index), method.descriptor);
        if let Some((given, wanted)) = handle.result.zip(erased.result) {
            convert(code, given, wanted);
        }
        code.emit(Return(erased.result.map(FieldType::kind)));
    }
}
