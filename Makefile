# Every target first installs what it needs. All use the release profile, so the Rust code is built once.

JDK = $$(scripts/find-jdk)
DEMO = target/demo
OTHER_PROCESSOR = $(if $(filter aarch64,$(shell uname -m)),x86_64,aarch64)

.PHONY: build demo test lint heats arm64 golden bench build-times start-up typical seeds ecosystem differential collector litmus load fuzz dist maven shipping every-target prerequisites
.NOTPARALLEL:

build: prerequisites
	cargo build --release

demo: build
	"$(JDK)/bin/javac" -d $(DEMO)/classes examples/WordCount.java
	"$(JDK)/bin/jar" --create --file $(DEMO)/wordcount.jar --main-class WordCount -C $(DEMO)/classes .
	JAVA_HOME="$(JDK)" target/release/jaot build $(DEMO)/wordcount.jar -o $(DEMO)/wordcount
	$(DEMO)/wordcount --top 5 examples/README.md

test: prerequisites
	@scripts/install fonts arm64
	JAVA_HOME="$(JDK)" cargo test --release --workspace --no-fail-fast

lint: prerequisites
	@scripts/install linters arm64
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets -- -D warnings
	cargo clippy --release --package jaot-fuzz --features targets -- -D warnings
	cargo clippy --release --package jaot-rt --target $(OTHER_PROCESSOR)-unknown-linux-gnu -- -D warnings
	shellcheck .ci/run scripts/*
	"$(JDK)/bin/javac" -Xlint:all -Werror -d target/lint --add-exports java.base/jdk.internal.access=ALL-UNNAMED \
		benchmarks/builds/*.java examples/*.java tests/shipping/*.java tests/golden/java/*.java tests/differential/java/*.java \
		compiler/src/inputs/class_path/*.java tests/stress/java/*.java tests/ecosystem/javac/*.java
	"$(JDK)/bin/javac" -Xlint:all -Werror -d target/lint/load tests/load/*.java tests/operating/*.java

# Every golden program at every heat, of which `make test` runs a part. ONLY=language/ picks programs by name.
heats: prerequisites
	@scripts/install fonts
	JAVA_HOME="$(JDK)" cargo test --release --workspace --test golden -- --include-ignored $(ONLY)

# Every golden program at every heat, and 5,000 generated methods, for arm64: under qemu-user, unless this machine is one.
# ONLY=language/ picks programs by name, and PAGE=65536 has the emulator show pages of that size.
ARM64 = JAVA_HOME="$(JDK)" JAOT_TEST_TARGET=aarch64-linux JAOT_TEST_PAGE=$(PAGE)
arm64: SEEDS = 0..50
arm64: prerequisites
	@scripts/install arm64
	$(ARM64) cargo test --release --workspace --test golden -- --include-ignored $(ONLY)
	$(if $(ONLY),,$(ARM64) JAOT_SEEDS=$(SEEDS) cargo test --release --workspace --test differential -- --nocapture generated)

# Records the expected output from the reference JVM. ONLY=language/ picks programs by name.
golden: prerequisites
	UPDATE_GOLDENFILES=1 cargo test --release --workspace --test golden -- $(ONLY)

# Kernels, libraries and scripting languages from Maven Central, and a server. ONLY="Orbits libraries" picks benchmarks or
# groups, BENCH_SECONDS sets how long all but kernels run, PGO=1 builds with profiles, and BUILD_FLAGS with other options.
bench: build
	@scripts/install maven wrk
	scripts/bench $(ONLY)

# First builds, rebuilds, and how they grow with the class path.
build-times: build
	@scripts/install maven
	scripts/build-times

# Records the functions that every run starts with. Worth doing after a change to the boot, or with a new Rust.
start-up: build
	@scripts/install qemu
	scripts/record-start-up

# Records how programs typically use the JDK, from the profiles of all benchmarks. Worth doing with a new JDK or benchmark.
typical: build
	@scripts/install maven wrk
	scripts/record-typical

# Records the JDK's methods that run although no bytecode calls them. Worth doing when the runtime calls a new one.
seeds: prerequisites
	JAVA_HOME="$(JDK)" RECORD_SEEDS=1 cargo test --release --workspace --test golden

# Third-party programs from Maven Central. ONLY="kotlin scala" picks cases.
ecosystem: build
	@scripts/install fonts maven
	scripts/ecosystem $(ONLY)

# Each seed is 100 generated methods and 2,000 damaged classes. ONLY=run_time tests just the run-time compiler.
SEEDS = 0..200
differential: prerequisites
	JAVA_HOME="$(JDK)" JAOT_SEEDS=$(SEEDS) cargo test --release --workspace --test differential -- --nocapture $(ONLY)

# Needs 12 GB of memory, and user namespaces.
collector: build
	@scripts/install maven
	JAVA_HOME="$(JDK)" JAOT_LONG=1 cargo test --release --workspace --test stress -- collector --include-ignored --nocapture --test-threads=1
	RUN_OPTIONS="-XX:CollectEvery=512k -XX:+VerifyHeap" scripts/ecosystem formatter h2 javac

# Needs two idle processors.
litmus: prerequisites
	JAVA_HOME="$(JDK)" JAOT_LONG=1 cargo test --release --workspace --test stress -- memory_model --nocapture --test-threads=1

# An hour of traffic against Spring Boot, or MINUTES, and programs that run short of readers, descriptors and threads.
MINUTES = 60
load: prerequisites
	@scripts/install maven
	JAVA_HOME="$(JDK)" JAOT_LOAD_MINUTES=$(MINUTES) cargo test --release --workspace --test load -- --include-ignored --nocapture

# Each target runs for two minutes, or FUZZ_SECONDS. ONLY="parser jar" picks targets.
fuzz: prerequisites
	@scripts/install fuzzer
	scripts/fuzz $(ONLY)

# An archive that runs without LLVM or Rust.
dist: every-target
	@scripts/install patchelf
	scripts/dist

# Installs the Maven plug-in in a repository under target, and packages and runs a few projects with it.
maven: every-target
	@scripts/install maven
	JAVA_HOME="$(JDK)" scripts/test-maven

# Static executables, the archive, Gradle and the like, tried for real. ONLY="empty-root gradle" picks cases.
shipping: every-target
	@scripts/install patchelf shipping
	scripts/test-shipping $(ONLY)

# The tools come first, since a build takes the targets that it finds.
every-target: prerequisites
	@scripts/install arm64
	cargo build --release

prerequisites:
	@scripts/install rust llvm jdk
