//! `jaot doctor`: tries everything that a build needs, and says what is wrong with each part.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jaot_abi::processor::Processor;

use crate::cache::Cache;
use crate::executable::{BootLayer, Linker};
use crate::inputs::Jdk;
use crate::runtime::Runtimes;
use crate::trim::Modules;
use crate::{llvm, snapshot};

#[derive(clap::Args)]
pub struct DoctorOptions {
    /// The JDK to check [default: the one that a build would use]
    #[arg(long, value_name = "FOLDER")]
    pub jdk: Option<PathBuf>,
}

pub fn examine(options: &DoctorOptions, runtimes: Runtimes, output: &mut impl Write) -> Result<()> {
    let mut faults = 0;
    let mut report = |subject: &str, finding: Result<String>| {
        faults += usize::from(finding.is_err());
        match finding {
            Ok(finding) => writeln!(output, "ok     {subject:<8} {finding}"),
            Err(error) => writeln!(output, "FAULT  {subject:<8} {error:#}"),
        }
    };
    let (major, minor, patch) = llvm::version();
    report("jaot", Ok(format!("{}, with LLVM {major}.{minor}.{patch}", crate::VERSION)))?;
    // Someone who builds only for this machine need not have the others.
    let describe = |processor| match runtimes.get(processor) {
        Ok(runtime) if runtime.static_glibc.is_empty() => format!("{processor}, without --static"),
        Ok(_) => processor.to_string(),
        Err(missing) => format!("({missing})"),
    };
    Processor::ALL.into_iter().try_for_each(|processor| report("target", Ok(describe(processor))))?;

    let mut jdk = None;
    let opened = Jdk::find(options.jdk.as_deref()).map(|opened| jdk.insert(opened).home().display().to_string());
    let (linker, cache) = (Linker::find(), Cache::find().and_then(|cache| cache.check_writable().map(|()| cache)));
    let can_try = linker.is_ok() && cache.is_ok();
    report("JDK", opened)?;
    report("linker", linker.map(|linker| linker.to_string()))?;
    report("cache", cache.map(|cache| cache.folder().display().to_string()))?;
    if let Some(jdk) = jdk.filter(|_| can_try) {
        report(
            "trial",
            snapshot::take(&jdk, &BootLayer::plain(Modules::usual(&jdk)), runtimes.host())
                .map(|_| "an executable links and starts".to_owned()),
        )?;
    }
    ensure!(faults == 0, "jaot cannot build here: correct what is marked FAULT");
    Ok(())
}
