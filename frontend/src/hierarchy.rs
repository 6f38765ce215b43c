//! Answers the optimiser's questions about classes, from the types that translation had.

use jaot_ir::{ClassId, Classes};

use crate::{Class, Type};

/// It holds what [finds a type by its id](crate::Environment::type_with_id).
pub struct Hierarchy<F>(pub F);

impl<C: Class, F: Fn(ClassId) -> Option<Type<C>>> Hierarchy<F> {
    fn find(&self, id: ClassId) -> Type<C> {
        self.0(id).expect("translation names only classes that are loaded")
    }
}

impl<C: Class, F: Fn(ClassId) -> Option<Type<C>>> Classes for Hierarchy<F> {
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
