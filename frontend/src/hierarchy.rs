//! Answers the optimiser's questions about classes, from the environment that translation had.

use jaot_ir::{ClassId, Classes};

use crate::{Class, Environment, Type};

pub struct Hierarchy<'e, C>(pub &'e dyn Environment<C>);

impl<C: Class> Hierarchy<'_, C> {
    fn find(&self, id: ClassId) -> Type<C> {
        self.0.type_with_id(id).expect("translation names only classes that are loaded")
    }
}

impl<C: Class> Classes for Hierarchy<'_, C> {
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        self.find(class).is_subtype_of(self.find(of))
    }

    fn is_interface(&self, class: ClassId) -> bool {
        self.find(class).is_interface()
    }

    fn is_final(&self, class: ClassId) -> bool {
        self.find(class).is_final()
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        self.find(class).class().map_or(Some(ClassId::OBJECT), |class| class.superclass().map(C::id))
    }

    fn component(&self, class: ClassId) -> Option<ClassId> {
        self.find(class).component().map(Type::id)
    }
}
