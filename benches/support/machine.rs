//! The hardware that a benchmark runs on.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use core_affinity::CoreId;

/// Read once, since a pinned thread sees only its own core.
static CORES: LazyLock<Vec<CoreId>> =
    LazyLock::new(|| core_affinity::get_core_ids().unwrap_or_default());

/// How many cores this process may use.
pub fn cores() -> usize {
    CORES.len().max(1)
}

/// Pins thread `index` of `threads` to a core of its own. If there are too few cores, the
/// scheduler places the threads.
pub fn pin(index: usize, threads: usize) {
    if threads <= CORES.len() && !core_affinity::set_for_current(CORES[index]) {
        eprintln!("could not pin a thread to core {}", CORES[index].id);
    }
}

/// One line that names the processor, the system and the compiler.
pub fn describe() -> String {
    let processor = processor().unwrap_or_else(|| "Unknown processor".to_owned());
    let compiler = compiler().unwrap_or_else(|| "unknown rustc".to_owned());
    format!("{processor}, {} cores, {ARCH} {OS}, {compiler}", cores())
}

fn processor() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
    };
    let mut processor = field("model name")?.to_owned();
    if let Some(family) = field("cpu family") {
        processor += &format!(" (family {family})");
    }
    if field("flags").is_some_and(|flags| flags.contains("hypervisor")) {
        processor += ", virtual machine";
    }
    Some(processor)
}

fn compiler() -> Option<String> {
    let output = Command::new("rustc").arg("--version").output().ok()?;
    let version = String::from_utf8(output.stdout).ok()?;
    Some(format!("rustc {}", version.split(' ').nth(1)?))
}
