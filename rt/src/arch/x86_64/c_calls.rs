//! Calls to and from C whose signatures are known only at run time, under the System V convention for x86-64.

use std::arch::global_asm;
use std::io;
use std::mem::offset_of;
use std::sync::Mutex;

use jaot_abi::calls::downcall::Role;
use jaot_classfile::Kind;

use crate::os::{PAGE_SIZE, allocate_pages, copy_code_page};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// The arguments of a call, and then its results. It starts as a `va_list`'s save area does.
#[repr(C)]
pub struct CFrame {
    /// `rdi rsi rdx rcx r8 r9`.
    integers: [u64; INTEGER_REGISTERS],
    floats: [[u64; 2]; FLOAT_REGISTERS],
    rax: u64,
    stack: *mut u64,
}

/// Where an argument or a result is.
#[derive(Clone, Copy)]
pub enum CPlace {
    Integer(usize),
    Float(usize),
    Rax,
    /// The index of a word among the arguments on the stack.
    Stack(usize),
}

impl CPlace {
    /// The JDK's type of `VMStorage` for what is in no place of the call.
    pub const PLACEHOLDER: i8 = 4;

    /// The place that the JDK's linker means by a `VMStorage` with this type and index.
    pub fn of_storage(sort: i8, index: i32) -> Option<Self> {
        const INTEGER: i8 = 0;
        const VECTOR: i8 = 1;
        const STACK: i8 = 3;
        match sort {
            // The index is the register's number in the instruction set.
            INTEGER if index == 0 => Some(Self::Rax),
            INTEGER => [7, 6, 2, 1, 8, 9].iter().position(|&argument| argument == index).map(Self::Integer),
            VECTOR => Some(Self::Float(index as usize)),
            STACK => Some(Self::Stack(index as usize / size_of::<u64>())),
            _ => None,
        }
    }

    /// How many words of the JDK's buffer for results a register takes.
    pub fn buffered_words(self) -> usize {
        if matches!(self, Self::Float(_)) { 2 } else { 1 }
    }

    /// What it is to a [direct call](jaot_abi::calls::downcall), which has no arguments on the stack.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Integer(index) => Some(Role::Integer(index)),
            Self::Float(index) => Some(Role::Float(index)),
            Self::Rax => Some(Role::Implied),
            Self::Stack(_) => None,
        }
    }

    pub fn of_result(kind: Kind) -> Self {
        if is_float(kind) { Self::Float(0) } else { Self::Rax }
    }
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

impl CFrame {
    /// # Safety
    /// A place on the stack is one of the call's arguments.
    pub unsafe fn at(&mut self, place: CPlace) -> &mut u64 {
        match place {
            CPlace::Integer(index) => &mut self.integers[index],
            CPlace::Float(index) => &mut self.floats[index][0],
            CPlace::Rax => &mut self.rax,
            // SAFETY: the caller's promise.
            CPlace::Stack(index) => unsafe { &mut *self.stack.add(index) },
        }
    }

    /// A result of any scalar type.
    pub fn set_result(&mut self, bits: u64) {
        (self.rax, self.floats[0][0]) = (bits, bits);
    }

    pub fn arguments(&self) -> CArguments {
        let float_offset = offset_of!(Self, floats) as u32;
        CArguments { integer_offset: 0, float_offset, stack: self.stack, registers: std::ptr::from_ref(self).cast() }
    }
}

/// The arguments of a call from C that have not been taken yet: a `va_list`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CArguments {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u64,
}

impl CArguments {
    /// # Safety
    /// The call is still under way, and its next argument is of this kind.
    #[inline]
    pub unsafe fn take(&mut self, kind: Kind) -> u64 {
        let (offset, end, size) = match is_float(kind) {
            true => (&mut self.float_offset, offset_of!(CFrame, rax), size_of::<[u64; 2]>()),
            false => (&mut self.integer_offset, offset_of!(CFrame, floats), size_of::<u64>()),
        };
        let place = if (*offset as usize) < end {
            *offset += size as u32;
            self.registers.wrapping_byte_add(*offset as usize - size)
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: the caller's promise.
        unsafe { *place }
    }
}

/// A call to C that is being put together.
pub struct CCall {
    frame: CFrame,
    stack: Vec<u64>,
    integers: usize,
    floats: usize,
}

// SAFETY: the frame's pointer is only ever into the call's own vector.
unsafe impl Send for CCall {}

impl CCall {
    pub fn new() -> Self {
        let frame = CFrame { integers: [0; _], floats: [[0; _]; _], rax: 0, stack: std::ptr::null_mut() };
        Self { frame, stack: Vec::new(), integers: 0, floats: 0 }
    }

    pub fn at(&mut self, place: CPlace) -> &mut u64 {
        let CPlace::Stack(index) = place else {
            // SAFETY: the place is a register.
            return unsafe { self.frame.at(place) };
        };
        self.stack.resize(self.stack.len().max(index + 1), 0);
        &mut self.stack[index]
    }

    /// Adds the next of a function's scalar arguments.
    pub fn push(&mut self, kind: Kind, bits: u64) {
        let take = |used: &mut usize| std::mem::replace(used, *used + 1);
        let place = match is_float(kind) {
            true if self.floats < FLOAT_REGISTERS => CPlace::Float(take(&mut self.floats)),
            false if self.integers < INTEGER_REGISTERS => CPlace::Integer(take(&mut self.integers)),
            _ => CPlace::Stack(self.stack.len()),
        };
        *self.at(place) = bits;
    }

    /// Makes the call, and leaves the results in their places.
    ///
    /// # Safety
    /// `function` is a C function that takes these arguments.
    pub unsafe fn make(&mut self, function: usize) {
        self.frame.stack = self.stack.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe { jaot_call_c(function, &mut self.frame, self.stack.len()) }
    }
}

/// Serves a call from C. Its second argument is the word that the [`callback`] was made with.
pub type CHandler = extern "C" fn(&mut CFrame, usize);

/// What a callback's code finds one page after itself.
#[repr(C, align(32))]
struct Callback {
    entry: usize,
    handler: CHandler,
    word: usize,
}

static FREE_CALLBACKS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// The address of a new C function.
pub fn callback(handler: CHandler, word: usize) -> io::Result<usize> {
    let mut free = FREE_CALLBACKS.lock().unwrap();
    if free.is_empty() {
        free.extend(new_callback_page()?);
    }
    let address = free.pop().expect("a page has many");
    let entry = (&raw const jaot_called_from_c).addr();
    // SAFETY: the page after the code is writable, and this part of it is unused.
    unsafe { ((address + PAGE_SIZE) as *mut Callback).write(Callback { entry, handler, word }) };
    Ok(address)
}

/// Returns the callback's word.
///
/// # Safety
/// The address came from [`callback`], and is not called or freed again.
pub unsafe fn free_callback(address: usize) -> usize {
    // SAFETY: the caller's promise.
    let word = unsafe { (*((address + PAGE_SIZE) as *const Callback)).word };
    FREE_CALLBACKS.lock().unwrap().push(address);
    word
}

/// Callbacks all have the same code, so a page of them is a copy of one in the executable.
fn new_callback_page() -> io::Result<impl Iterator<Item = usize>> {
    let page = allocate_pages(2)?.expose_provenance();
    // SAFETY: the page is new.
    unsafe { copy_code_page((&raw const jaot_callback_page).expose_provenance(), page)? };
    Ok((page..page + PAGE_SIZE).step_by(size_of::<Callback>()))
}

global_asm!(
    r#"
.macro each_c_register operation, frame
    .set .Lplace, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
        \operation mov, \register, \frame+.Lplace
        .set .Lplace, .Lplace + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        \operation movq, xmm\number, \frame+{floats}+16*\number
    .endr
    \operation mov, rax, \frame+{rax}
.endm
.macro c_save move, register, place
    \move qword ptr [\place], \register
.endm
.macro c_load move, register, place
    \move \register, qword ptr [\place]
.endm
.macro c_routine name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
.endm
.macro c_return name
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

.text
c_routine jaot_call_c
    push rsi
    test dl, 1
    jnz 2f
    push rsi
2:  mov r10, rsi
    mov r11, rdi
    mov rax, [r10 + {stack}]
    mov rcx, rdx
    jrcxz 4f
3:  push qword ptr [rax + 8 * rcx - 8]
    dec rcx
    jnz 3b
4:  each_c_register c_load, r10
    call r11
    mov r10, [rbp - 8]
    each_c_register c_save, r10
c_return jaot_call_c

c_routine jaot_called_from_c
    sub rsp, {size}
    each_c_register c_save, rsp
    lea rax, [rbp + 16]
    mov [rsp + {stack}], rax
    mov rdi, rsp
    mov rsi, [r10 + {word}]
    call [r10 + {handler}]
    each_c_register c_load, rsp
c_return jaot_called_from_c

.pushsection .text.jaot_callback_page, "ax"
.balign {page_size}
.globl jaot_callback_page
jaot_callback_page:
.rept {page_size} / {callback_size}
2:  lea r10, [rip + 2b + {page_size}]
    jmp [r10]
    .balign {callback_size}, 0xcc
.endr
.popsection
"#,
    floats = const offset_of!(CFrame, floats),
    rax = const offset_of!(CFrame, rax),
    stack = const offset_of!(CFrame, stack),
    size = const size_of::<CFrame>().next_multiple_of(16),
    handler = const offset_of!(Callback, handler),
    word = const offset_of!(Callback, word),
    page_size = const PAGE_SIZE,
    callback_size = const size_of::<Callback>(),
);

unsafe extern "C" {
    static jaot_called_from_c: u8;
    static jaot_callback_page: u8;
    fn jaot_call_c(function: usize, frame: *mut CFrame, stacked_count: usize);
}
