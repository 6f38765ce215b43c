//! The `jaot` command.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use jaot::cache::Cache;
use jaot::doctor::{self, DoctorOptions};
use jaot::inspect::{InspectOptions, WhyOptions, inspect, notices, why};
use jaot::runtime::Runtimes;
use jaot::{BuildOptions, java_options};
use jaot_abi::options::NO_ENV_OPTIONS;

/// It serves LLVM too, which spends much of its time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// LLVM's analyses recur along a function, and expect as much stack as a process's first thread has.
const STACK_SIZE: usize = 8 << 20;

static RUNTIMES: Runtimes = Runtimes(include!(concat!(env!("OUT_DIR"), "/runtimes.rs")));

const BUILD_HELP: &str = "\
Java options, written as for `java` (JAOT_OPTIONS and java's variables add more when the executable runs):
  -Xmx<size>        The largest heap, such as -Xmx512m
  -Xss<size>        The size of each thread's stack
  -ea, -da          Enable or disable assertions; also -ea:<class>, -ea:<package>..., -esa and -dsa
  -D<key>=<value>   Set a system property
  --add-opens <module>/<package>=ALL-UNNAMED
                    Open a package to the class path; also --add-exports, --add-reads and --add-modules
  -javaagent:<jar>[=<options>]
                    Carry an agent, and start it before main
  --enable-preview, --enable-native-access, -verbose:gc, -XX:MaxRAMPercentage=<number>, -XX:+ExitOnOutOfMemoryError

Examples:
  jaot build app.jar -o app
  jaot build --class-path 'classes:lib/*' --main-class com.example.Main -o app
  jaot build --module-path mods --module app/com.example.Main -o app
  jaot build app.jar -Xmx2g -Dlog.level=debug
  jaot build app.jar --profile import.profile --profile queries.profile
  jaot build app.jar --target aarch64-linux
  jaot build app.jar --static --report";

const INSPECT_HELP: &str = "\
Examples:
  jaot inspect ./app
  jaot inspect ./app --show notices
  jaot inspect java.util.ArrayList
  jaot inspect java.lang.String.hashCode --show ssa
  jaot inspect app.jar 'com.example.Main.parse(Ljava/lang/String;)I'
  jaot inspect --class-path classes Main.main --show graph | dot -Tsvg > main.svg";

const WHY_HELP: &str = "\
Examples:
  jaot why app.jar java.util.regex.Pattern
  jaot why app.jar com.example.Parser.parse";

const COMPLETIONS_HELP: &str = "\
Examples:
  jaot completions bash > ~/.local/share/bash-completion/completions/jaot
  jaot completions fish > ~/.config/fish/completions/jaot.fish";

/// Compiles JVM bytecode to standalone executables
#[derive(Parser)]
#[command(version = jaot::VERSION, after_help = "Example:\n  jaot build app.jar -o app")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build an executable from a jar or a class path
    #[command(after_help = BUILD_HELP, arg_required_else_help = true)]
    Build(BuildOptions),
    /// Show what the compiler sees in a class or a method, or what an executable was made from
    #[command(after_help = INSPECT_HELP, arg_required_else_help = true, allow_missing_positional = true)]
    Inspect(InspectOptions),
    /// Show the chain of calls that gets a class or a method compiled
    #[command(after_help = WHY_HELP, arg_required_else_help = true, allow_missing_positional = true)]
    Why(WhyOptions),
    /// Show or clear the work that builds share
    Cache {
        #[command(subcommand)]
        action: Option<CacheAction>,
    },
    /// Check the JDK, the linker and the cache, and list the targets
    Doctor(DoctorOptions),
    /// Print the licences of the runtimes that jaot puts into executables
    Notices,
    /// Print a shell's script for completing jaot's arguments
    #[command(after_help = COMPLETIONS_HELP)]
    Completions { shell: Shell },
}

#[derive(Subcommand)]
enum CacheAction {
    /// Show where it is, and its size (the default)
    Show,
    /// Delete it all
    Clear,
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
    rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build_global()?;
    let (mut java_options, arguments) = java_options::separate(std::env::args_os())?;
    match Arguments::parse_from(arguments).command {
        Command::Build(options) => {
            java_options.extend(options.no_env_options.then(|| NO_ENV_OPTIONS.to_owned()));
            jaot::build(&BuildOptions { java_options, ..options }, RUNTIMES)
        }
        Command::Inspect(options) => print(inspect(&options, &java_options, RUNTIMES)?),
        Command::Why(options) => print(why(&options, &java_options, RUNTIMES.host())?),
        Command::Cache { action: None | Some(CacheAction::Show) } => print(Cache::find()?.describe()),
        Command::Cache { action: Some(CacheAction::Clear) } => print(Cache::find()?.clear()?),
        Command::Doctor(options) => doctor::examine(&options, RUNTIMES, &mut io::stdout()),
        Command::Notices => print(notices::of_runtimes(RUNTIMES)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "jaot", &mut script);
            print(script)
        }
    }
}

fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        // A reader such as `head` may stop when it has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
