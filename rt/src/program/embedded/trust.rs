//! The certificates that TLS trusts: those of the machine that runs the program, in place of the JDK's `cacerts`.
//!
//! An executable outlives the list that it was built with, and an organisation adds its own authorities to its machines.

use std::fs;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::{Digest, Sha1};

use crate::os::machine;

/// Where the JDK looks, below `java.home`.
pub const STORE_PATH: &str = "/lib/security/cacerts";

/// OpenSSL's variable, which names a file of certificates in PEM form.
const BUNDLE_VARIABLE: &str = "SSL_CERT_FILE";
/// Distributions keep these for their own JDKs.
const KEY_STORES: &[&str] = &["/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"];
const BUNDLES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The password that programs expect `cacerts` to have.
const PASSWORD: &str = "changeit";

/// A key store, unless the machine has no certificates. A file that the variable names is never passed over for a
/// wider list: if it cannot be read, nothing is trusted.
pub fn machine_store() -> Option<&'static [u8]> {
    static STORE: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        if let Some(path) = machine::trusted_variable(BUNDLE_VARIABLE).filter(|path| !path.is_empty()) {
            return Some(key_store(&fs::read(path).unwrap_or_default()));
        }
        let first = |paths: &[&str]| paths.iter().find_map(|path| fs::read(path).ok());
        first(KEY_STORES).or_else(|| first(BUNDLES).map(|bundle| key_store(&bundle)))
    });
    STORE.as_deref()
}

fn certificates(bundle: &[u8]) -> Vec<Vec<u8>> {
    let decode = |block: &str| {
        let (text, _) = block.split_once("-----END CERTIFICATE-----")?;
        STANDARD.decode(text.split_whitespace().collect::<String>()).ok()
    };
    String::from_utf8_lossy(bundle).split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(decode).collect()
}

/// The certificates of a bundle in the JKS format, which the JDK reads wherever it expects PKCS #12.
fn key_store(bundle: &[u8]) -> Vec<u8> {
    const MAGIC: u32 = 0xfeed_feed;
    const VERSION: u32 = 2;
    const TRUSTED_CERTIFICATE: u32 = 2;
    const DIGEST_SALT: &[u8] = b"Mighty Aphrodite";
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();

    let certificates = certificates(bundle);
    let mut store = [MAGIC, VERSION, certificates.len() as u32].map(u32::to_be_bytes).concat();
    for (index, certificate) in certificates.iter().enumerate() {
        let (alias, creation_time) = (format!("machine-{index}"), 0u64);
        store.extend([&TRUSTED_CERTIFICATE.to_be_bytes()[..], &text(&alias), &creation_time.to_be_bytes()].concat());
        store.extend([&text("X.509")[..], &(certificate.len() as u32).to_be_bytes(), certificate].concat());
    }
    let password: Vec<u8> = PASSWORD.encode_utf16().flat_map(u16::to_be_bytes).collect();
    store.extend(Sha1::digest([&password, DIGEST_SALT, &store].concat()));
    store
}
