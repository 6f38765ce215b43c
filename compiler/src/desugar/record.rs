//! `ObjectMethods`: a record's `equals`, `hashCode` and `toString`.

use jaot_classfile::Instruction::*;
use jaot_classfile::InvokeKind::Static;
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{ClassFile, Condition, FieldType, HandleKind, Kind, Operator};

use super::concatenation::{Text, return_concatenation};
use super::conversion::wrapper;
use super::site::{Site, Variable};

const OBJECTS: &str = "java/util/Objects";

struct Component<'a> {
    record: &'a str,
    field: &'a str,
    ty: FieldType<'a>,
}

impl Component<'_> {
    fn load(&self, code: &mut Assembler, record: u16) {
        code.emit(Load(Kind::Reference, record)).field(GetField, self.record, self.field, self.ty.descriptor());
    }
}

pub fn object_method(site: &Site) -> Option<ClassWriter> {
    let pool = &site.host.pool;
    let (&[record, names], getters) = site.arguments.split_first_chunk()?;
    let record = pool.class_name(record).ok().filter(|&record| record == site.host.name)?;
    let component = |&getter: &u16| {
        let (kind, field) = pool.method_handle(getter).ok()?;
        let ty = FieldType::parse(field.descriptor).ok()?;
        (kind == HandleKind::GetField && field.class == record).then_some(Component { record, field: field.name, ty })
    };
    let components = getters.iter().map(component).collect::<Option<Vec<_>>>()?;
    let names = site.text(names)?;
    match (site.name, site.descriptor.strip_prefix(&format!("(L{record};"))?) {
        ("equals", "Ljava/lang/Object;)Z") => Some(site.class(|code| equals(code, record, &components))),
        ("hashCode", ")I") => Some(site.class(|code| hash_code(code, &components))),
        ("toString", ")Ljava/lang/String;") => {
            let texts = texts(simple_name(site.host)?, names);
            (texts.len() == components.len() + 1).then(|| site.class(|code| to_string(code, &texts, &components)))
        }
        _ => None,
    }
}

fn equals(code: &mut Assembler, record: &str, components: &[Component]) {
    let (equal, unequal) = (code.new_label(), code.new_label());
    let if_zero = |condition| move |to| IfZero(Kind::Int, condition, to);
    code.emit(Load(Kind::Reference, 0)).emit(Load(Kind::Reference, 1));
    code.jump(|to| If(Kind::Reference, Condition::Eq, to), equal);
    code.emit(Load(Kind::Reference, 1)).with_class(InstanceOf, record).jump(if_zero(Condition::Eq), unequal);
    code.emit(Load(Kind::Reference, 1)).with_class(CheckCast, record).emit(Store(Kind::Reference, 1));
    // The JDK starts with the last component, which a component's own `equals` can observe.
    for component in components.iter().rev() {
        component.load(code, 0);
        component.load(code, 1);
        match component.ty.kind() {
            Kind::Int => code.jump(|to| If(Kind::Int, Condition::Ne, to), unequal),
            Kind::Long => code.emit(Compare { kind: Kind::Long, unordered: 0 }).jump(if_zero(Condition::Ne), unequal),
            Kind::Float | Kind::Double => {
                let descriptor = format!("({0}{0})I", component.ty.descriptor());
                code.invoke(Static, wrapper(component.ty.storage()), "compare", &descriptor);
                code.jump(if_zero(Condition::Ne), unequal)
            }
            Kind::Reference => {
                code.invoke(Static, OBJECTS, "equals", "(Ljava/lang/Object;Ljava/lang/Object;)Z");
                code.jump(if_zero(Condition::Eq), unequal)
            }
        };
    }
    code.bind(equal).emit(Int(1)).emit(Return(Some(Kind::Int)));
    code.bind(unequal).emit(Int(0)).emit(Return(Some(Kind::Int)));
}

fn hash_code(code: &mut Assembler, components: &[Component]) {
    code.emit(Int(0));
    for component in components {
        code.emit(Int(31)).emit(Arithmetic(Kind::Int, Operator::Mul));
        component.load(code, 0);
        match component.ty.kind() {
            Kind::Reference => code.invoke(Static, OBJECTS, "hashCode", "(Ljava/lang/Object;)I"),
            _ => code.invoke(
                Static,
                wrapper(component.ty.storage()),
                "hashCode",
                &format!("({})I", component.ty.descriptor()),
            ),
        };
        code.emit(Arithmetic(Kind::Int, Operator::Add));
    }
    code.emit(Return(Some(Kind::Int)));
}

fn to_string(code: &mut Assembler, texts: &[Text], components: &[Component]) {
    let mut values = Vec::new();
    for component in components {
        component.load(code, 0);
        values.push(Variable::store(code, component.ty));
    }
    return_concatenation(code, texts, &values);
}

/// What stands around the values: `Point[x=`, `, y=` and `]`.
fn texts(simple_name: &str, names: &str) -> Vec<Text> {
    let mut texts = vec![format!("{simple_name}[")];
    for (position, name) in names.split_terminator(';').enumerate() {
        texts[position] += &format!("{}{name}=", if position == 0 { "" } else { ", " });
        texts.push(String::new());
    }
    texts.last_mut().into_iter().for_each(|last| last.push(']'));
    texts.iter().map(|text| text.encode_utf16().collect()).collect()
}

/// What `Class.getSimpleName` gives for a class that is not anonymous.
fn simple_name<'a>(class: &'a ClassFile) -> Option<&'a str> {
    match class.as_inner_class() {
        Some(row) => class.pool.utf8(row.name?).ok(),
        None => class.name.rsplit('/').next(),
    }
}
