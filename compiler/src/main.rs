//! The `jaot` command.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use jaot::inspect::{InspectOptions, inspect};
use jaot::{BuildOptions, java_options};

/// It serves LLVM too, which spends much of its time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static RUNTIME: &[u8] = include_bytes!(env!("JAOT_RUNTIME_ARCHIVE"));

const BUILD_HELP: &str = "\
Java options, written as for `java` (JAOT_OPTIONS adds more when the executable runs):
  -Xmx<size>        The largest heap, such as -Xmx512m
  -Xss<size>        The size of each thread's stack
  -ea, -da          Enable or disable assertions; also -ea:<class>, -ea:<package>..., -esa and -dsa
  -D<key>=<value>   Set a system property
  --add-opens <module>/<package>=ALL-UNNAMED
                    Open a package to the class path; also --add-exports, --add-reads and --add-modules

Examples:
  jaot build app.jar -o app
  jaot build --class-path 'classes:lib/*' --main-class com.example.Main -o app
  jaot build app.jar -Xmx2g -Dlog.level=debug";

const INSPECT_HELP: &str = "\
Examples:
  jaot inspect java.util.ArrayList
  jaot inspect java.lang.String.hashCode --show ssa
  jaot inspect app.jar 'com.example.Main.parse(Ljava/lang/String;)I'
  jaot inspect --class-path classes Main.main --show graph | dot -Tsvg > main.svg";

/// Compiles JVM bytecode to standalone executables
#[derive(Parser)]
#[command(version, after_help = "Example:\n  jaot build app.jar -o app")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build an executable from a jar or a class path
    #[command(after_help = BUILD_HELP, arg_required_else_help = true)]
    Build(BuildOptions),
    /// Show what the compiler sees in a class or a method
    #[command(after_help = INSPECT_HELP, arg_required_else_help = true, allow_missing_positional = true)]
    Inspect(InspectOptions),
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let (java_options, arguments) = java_options::separate(std::env::args_os())?;
    match Arguments::parse_from(arguments).command {
        Command::Build(options) => jaot::build(&BuildOptions { java_options, ..options }, RUNTIME),
        Command::Inspect(options) => match io::stdout().write_all(inspect(&options, RUNTIME)?.as_bytes()) {
            // A reader such as `head` may stop when it has seen enough.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        },
    }
}
