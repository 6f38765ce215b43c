//! The few parts of LLVM's C interface that inkwell does not wrap.

use inkwell::attributes::Attribute;
use inkwell::builder::Builder;
use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::{
    LLVMAddCallSiteAttribute, LLVMBuildCall2, LLVMBuildFreeze, LLVMGetFirstUse, LLVMGetNextUse, LLVMGetOperand,
    LLVMGetTypeKind, LLVMGetUser, LLVMGlobalGetValueType, LLVMIsConstant, LLVMSetInstructionCallConv,
    LLVMSetPrefixData, LLVMSetPrologueData, LLVMTypeOf,
};
use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::values::{ArrayValue, AsValueRef, BasicValueEnum, CallSiteValue, FunctionValue, InstructionValue};

/// A call of `llvm.experimental.gc.statepoint`, whose type is `token`.
pub struct Statepoint<'a, 'ctx> {
    builder: &'a Builder<'ctx>,
    token: LLVMValueRef,
}

impl<'a, 'ctx> Statepoint<'a, 'ctx> {
    /// The position of the callee among the intrinsic's arguments, counting from one.
    const CALLEE: u32 = 3;

    pub fn build(
        builder: &'a Builder<'ctx>,
        intrinsic: FunctionValue<'ctx>,
        arguments: &[BasicValueEnum<'ctx>],
        callee_type: Attribute,
        convention: u32,
    ) -> Self {
        let token = call(builder, intrinsic, arguments.iter().map(AsValueRef::as_value_ref).collect());
        // SAFETY: `token` is the call instruction that was just built, and it has a third argument.
        unsafe {
            LLVMAddCallSiteAttribute(token, Self::CALLEE, callee_type.as_mut_ptr());
            LLVMSetInstructionCallConv(token, convention);
        }
        Self { builder, token }
    }

    /// `intrinsic` is the `llvm.experimental.gc.result` for the callee's result type.
    pub fn result(&self, intrinsic: FunctionValue<'ctx>) -> BasicValueEnum<'ctx> {
        // SAFETY: that intrinsic returns a number or a pointer, in the builder's context.
        unsafe { BasicValueEnum::new(call(self.builder, intrinsic, vec![self.token])) }
    }
}

fn call(builder: &Builder, function: FunctionValue, mut arguments: Vec<LLVMValueRef>) -> LLVMValueRef {
    let (function, count) = (function.as_value_ref(), arguments.len() as u32);
    // SAFETY: the values are live ones of the builder's context, and `arguments` holds `count` of them.
    unsafe {
        let function_type = LLVMGlobalGetValueType(function);
        LLVMBuildCall2(builder.as_mut_ptr(), function_type, function, arguments.as_mut_ptr(), count, c"".as_ptr())
    }
}

pub fn freeze<'ctx>(builder: &Builder<'ctx>, value: BasicValueEnum<'ctx>) -> BasicValueEnum<'ctx> {
    // SAFETY: `freeze` takes any first-class value and gives one of the same type.
    unsafe { BasicValueEnum::new(LLVMBuildFreeze(builder.as_mut_ptr(), value.as_value_ref(), c"".as_ptr())) }
}

/// inkwell cannot tell the type of every instruction, since it has no `token`.
pub fn is_vector(instruction: InstructionValue) -> bool {
    // SAFETY: every value has a type.
    unsafe { LLVMGetTypeKind(LLVMTypeOf(instruction.as_value_ref())) == LLVMTypeKind::LLVMVectorTypeKind }
}

/// inkwell cannot give a user whose type is `token`.
pub fn users(instruction: InstructionValue<'_>) -> Vec<InstructionValue<'_>> {
    let present = |found: LLVMUseRef| (!found.is_null()).then_some(found);
    // SAFETY: the uses of a live instruction are live, and only instructions can use one.
    unsafe {
        let first = present(LLVMGetFirstUse(instruction.as_value_ref()));
        let uses = std::iter::successors(first, |&last| present(LLVMGetNextUse(last)));
        uses.map(|found| InstructionValue::new(LLVMGetUser(found))).collect()
    }
}

fn operands(instruction: InstructionValue<'_>) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: the positions are those that it has.
    (0..instruction.get_num_operands())
        .map(move |position| unsafe { LLVMGetOperand(instruction.as_value_ref(), position) })
}

pub fn has_operand(instruction: InstructionValue, position: usize, operand: InstructionValue) -> bool {
    operands(instruction).nth(position) == Some(operand.as_value_ref())
}

/// For a `getelementptr`.
pub fn has_constant_indices(address: InstructionValue) -> bool {
    // SAFETY: any value may be asked.
    operands(address).skip(1).all(|index| unsafe { LLVMIsConstant(index) } != 0)
}

pub fn calls(instruction: InstructionValue, name: &str) -> bool {
    let callee = CallSiteValue::try_from(instruction).ok().and_then(CallSiteValue::get_called_fn_value);
    callee.is_some_and(|callee| callee.get_name().to_bytes() == name.as_bytes())
}

/// Puts bytes just before a function's entry, and others at its entry.
pub fn surround_entry<'ctx>(function: FunctionValue<'ctx>, before: ArrayValue<'ctx>, first: ArrayValue<'ctx>) {
    // SAFETY: both are constants of the function's context.
    unsafe {
        LLVMSetPrefixData(function.as_value_ref(), before.as_value_ref());
        LLVMSetPrologueData(function.as_value_ref(), first.as_value_ref());
    }
}

/// Sets LLVM's global options, as a command line would: the first is the program's name.
pub fn set_options(options: &[&std::ffi::CStr]) {
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the strings are terminated, and outlive the call.
    unsafe {
        inkwell::llvm_sys::support::LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr())
    }
}
