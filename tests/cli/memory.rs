//! Each test moves over 20 MB through the process, whose peak may grow by a fraction of that.

use std::io::{self, Read, Write};
use std::process::Stdio;

use crate::shell::{Running, Shell};
use crate::support::within_a_minute;
use crate::{ENDLESS, TWEET};

const TRAFFIC: u64 = 24 << 20;
const MOST_GROWTH_KIB: u64 = 2048;

fn peak_kib(running: &Running) -> u64 {
    running.kernel_status("VmHWM").parse().unwrap()
}

#[test]
fn generate_runs_in_constant_memory() {
    let shell = Shell::new();
    let mut running = shell.start(&format!("generate {ENDLESS}"));
    running.read_line();
    let before = peak_kib(&running);

    let mut stdout = running.0.stdout.take().unwrap().take(TRAFFIC);
    let _still_open = within_a_minute(move || {
        assert_eq!(io::copy(&mut stdout, &mut io::sink()).unwrap(), TRAFFIC);
        stdout
    });
    assert!(peak_kib(&running) < before + MOST_GROWTH_KIB);
}

#[test]
fn decode_does_not_hold_a_long_line() {
    let shell = Shell::new();
    let mut running = Running::start(shell.command("decode --json").stdin(Stdio::piped()));
    let mut stdin = running.0.stdin.take().unwrap();
    writeln!(stdin, "{TWEET}").unwrap();
    running.read_line();
    let before = peak_kib(&running);

    running.0.stdin = Some(within_a_minute(move || {
        io::copy(&mut io::repeat(b'7').take(TRAFFIC), &mut stdin).unwrap();
        writeln!(stdin, "\n{TWEET}").unwrap();
        stdin
    }));
    assert!(running.read_line().contains(TWEET));
    assert!(peak_kib(&running) < before + MOST_GROWTH_KIB);
    (running.finish()).assert_fails(1, "line 2: longer than 4096 bytes");
}
