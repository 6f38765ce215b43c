//! Loops of the JDK that compiled code hands to the runtime, which has versions for the processor's vector, carry and
//! cryptography instructions.
//!
//! A kernel is a [leaf](crate::calls::leaf) with the method's parameters. It checks its own bounds, and may decline
//! any call before changing anything: then the method's bytecode runs, and throws whatever it throws.

/// What a kernel returns in place of a result. One for a `void` method otherwise returns zero, and so does one for
/// a method that returns its last argument.
pub const DECLINED: i32 = i32::MIN;

pub struct Kernel {
    pub class: &'static str,
    /// The method's name, then its descriptor.
    pub method: &'static str,
    /// For an instance method, the field that the kernel gets in place of the receiver.
    pub field: Option<&'static str>,
    pub symbol: &'static str,
}

const fn of_static(class: &'static str, method: &'static str, symbol: &'static str) -> Kernel {
    Kernel { class, method, field: None, symbol }
}

const fn of_field(class: &'static str, method: &'static str, field: &'static str, symbol: &'static str) -> Kernel {
    Kernel { class, method, field: Some(field), symbol }
}

const LATIN1: &str = "java/lang/StringLatin1";
const UTF16: &str = "java/lang/StringUTF16";
const CODING: &str = "java/lang/StringCoding";
const BIG_INTEGER: &str = "java/math/BigInteger";
const AES: &str = "com/sun/crypto/provider/AESCrypt";

#[rustfmt::skip]
pub const KERNELS: &[Kernel] = &[
    of_static(LATIN1, "equals([B[B)Z", "jaot_bytes_equal"),
    of_static(LATIN1, "compareTo([B[B)I", "jaot_latin1_compare"),
    of_static(LATIN1, "indexOfChar([BIII)I", "jaot_latin1_find_char"),
    of_static(LATIN1, "indexOf([BI[BII)I", "jaot_latin1_find"),
    of_static(UTF16, "indexOfChar([BIII)I", "jaot_utf16_find_char"),
    of_static(UTF16, "compress([CI[BII)I", "jaot_chars_to_latin1"),
    of_static(UTF16, "compress([BI[BII)I", "jaot_chars_to_latin1"),
    of_static(CODING, "implEncodeISOArray([BI[BII)I", "jaot_chars_to_latin1"),
    of_static(CODING, "implEncodeAsciiArray([CI[BII)I", "jaot_chars_to_ascii"),
    of_static(CODING, "countPositives([BII)I", "jaot_count_ascii"),
    of_static("jdk/internal/util/ArraysSupport", "vectorizedHashCode(Ljava/lang/Object;IIII)I", "jaot_hash_elements"),
    of_static(BIG_INTEGER, "implMultiplyToLen([II[II[I)[I", "jaot_big_multiply"),
    of_static(BIG_INTEGER, "implMontgomeryMultiply([I[I[IIJ[I)[I", "jaot_montgomery_multiply"),
    of_static(BIG_INTEGER, "implMontgomerySquare([I[IIJ[I)[I", "jaot_montgomery_square"),
    of_field("sun/security/provider/SHA", "implCompress0([BI)V", "state", "jaot_sha1_block"),
    of_field("sun/security/provider/SHA2", "implCompress0([BI)V", "state", "jaot_sha256_block"),
    of_field("sun/security/provider/SHA5", "implCompress0([BI)V", "state", "jaot_sha512_block"),
    of_field(AES, "implEncryptBlock([BI[BI)V", "K", "jaot_aes_encrypt"),
    of_field(AES, "implDecryptBlock([BI[BI)V", "K", "jaot_aes_decrypt"),
    of_static("com/sun/crypto/provider/GHASH", "processBlocks([BII[J[J)V", "jaot_ghash"),
];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<&'static Kernel> {
    KERNELS.iter().find(|kernel| kernel.class == class && kernel.method.strip_prefix(name) == Some(descriptor))
}
