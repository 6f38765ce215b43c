//! The fuzz targets on random input from fixed seeds. `tests/class_files` feeds damaged classes to the other two.

use fastrand::Rng;
use jaot_jar::JarWriter;

/// Both verdicts must be common, or the input has not got far.
#[track_caller]
fn check(target: fn(&[u8]) -> bool, rounds: usize, input: impl Fn(&mut Rng) -> Vec<u8>) {
    let mut random = Rng::with_seed(25);
    let accepted = (0..rounds).filter(|_| target(&input(&mut random))).count();
    assert!((rounds / 100..rounds - rounds / 100).contains(&accepted), "{accepted} of {rounds} were accepted");
}

#[test]
fn methods_with_branches_handlers_and_subroutines() {
    // Each is three bytes long: pushes, pops, loads, stores, `new`, `ret`, `athrow` and `return`, padded with `nop`.
    #[rustfmt::skip]
    const STEPS: &[[u8; 3]] = &[
        [0x03, 0, 0], [0x01, 0, 0], [0x57, 0, 0], [0x59, 0, 0], [0x1b, 0, 0], [0x2a, 0x4d, 0], [0x3a, 5, 0],
        [0x3a, 6, 0], [0xbb, 0, 2], [0xa9, 5, 0], [0xa9, 6, 0], [0x01, 0xbf, 0], [0xb1, 0, 0], [0xb1, 0, 0],
    ];
    const IFEQ_GOTO_AND_JSR: [u8; 3] = [0x99, 0xa7, 0xa8];
    check(jaot_fuzz::flow, 100_000, |random| {
        let (handlers, length) = (random.u8(..3), random.u8(2..12));
        let mut bytes = vec![handlers];
        for _ in 0..handlers {
            let start = random.u8(..length);
            bytes.extend([start, random.u8(start + 1..=length), random.u8(..length)].map(|step| step * 3));
        }
        for step in 0..i16::from(length) {
            let [high, low] = ((random.i16(0..length.into()) - step) * 3).to_be_bytes();
            let branch = [IFEQ_GOTO_AND_JSR[random.usize(..3)], high, low];
            bytes.extend(if random.u8(..3) == 0 { branch } else { STEPS[random.usize(..STEPS.len())] });
        }
        bytes
    });
}

#[test]
fn damaged_jars_and_manifests() {
    const MANIFEST: &[u8] =
        b"Main-Class: p.\r\n A\nClass-Path: /a\r b\nMulti-Release: true\n\nName: p/\nSealed: true\n";
    fn damage(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
        for _ in 0..random.u8(..4) {
            let position = random.usize(..bytes.len());
            bytes[position] = [0, 0xff, b'\n', b' ', bytes[position] ^ 1, random.u8(..)][random.usize(..6)];
        }
        bytes
    }
    check(jaot_fuzz::jar, 3_000, |random| {
        let mut jar = JarWriter::default();
        jar.add_file("META-INF/MANIFEST.MF", &*damage(random, MANIFEST.into()), None).unwrap();
        jar.add_folder("p/").unwrap();
        for name in ["p/A.class", "p/B.class", "META-INF/versions/9/p/A.class"] {
            jar.add_file(name, name.as_bytes(), None).unwrap();
        }
        damage(random, jar.finish().unwrap())
    });
}
