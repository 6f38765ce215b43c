//! How much effort each function gets.

use jaot_frontend::Heat;

use super::BuildEnvironment;
use crate::classes::Method;
use crate::profile::Counts;

/// A method is worth compiling by its profile if some part of it ran this often.
const MIN_PEAK: u64 = 2_000;

/// How the names start of the JDK's classes where programs of every kind spend their time.
const BUSY_CLASSES: &[&str] = &[
    "java/lang/AbstractStringBuilder",
    "java/lang/Character",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/String",
    "java/lang/ThreadLocal",
    "java/math/BigInteger",
    "java/math/MutableBigInteger",
    "java/util/AbstractList",
    "java/util/ArrayDeque",
    "java/util/ArrayList",
    "java/util/Compara",
    "java/util/DualPivotQuicksort",
    "java/util/HashMap",
    "java/util/HashSet",
    "java/util/ImmutableCollections",
    "java/util/LinkedHashMap",
    "java/util/PriorityQueue",
    "java/util/Random",
    "java/util/SplittableRandom",
    "java/util/TimSort",
    "java/util/TreeMap",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/random/RandomGenerator",
    "java/util/regex/Matcher",
    "java/util/regex/Pattern$",
    "java/util/stream/",
    "jdk/internal/util/ArraysSupport",
    "jdk/internal/util/DecimalDigits",
    "jdk/internal/util/random/RandomSupport",
];

impl BuildEnvironment {
    /// The profile that guides a function. Without one it compiles as ever, and so comes from the cache.
    pub fn guiding_counts(&self, root: Method) -> Option<&'static Counts> {
        self.profile?.of(root).filter(|counts| counts.peak >= MIN_PEAK)
    }

    pub(super) fn heat_of(&self, root: Method) -> Heat {
        let is_busy = match root.class.is_library() {
            true => BUSY_CLASSES.iter().any(|prefix| root.class.name().starts_with(prefix)),
            false => self.catalog.class_path.is_small(),
        };
        match self.guiding_counts(root) {
            _ if self.instruments => Heat::Plain,
            Some(_) => Heat::Hot,
            None if is_busy && root.info().name != "<clinit>" => Heat::Warm,
            None => Heat::Plain,
        }
    }
}
