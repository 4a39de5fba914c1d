//! PTX with random damage is refused, faults or runs, but never panics.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use cudajvm_interpreter::{Kernel, Launch, Memory, Module, link};
use cudajvm_ptx::syntax;
use fastrand::Rng;

use crate::support::DEVICE;

const EXTREMES: [&str; 7] = [
    "0",
    "-1",
    "33",
    "4096",
    "0x7fffffff",
    "0x8000000000000000",
    "0xffffffffffffffff",
];

/// Swaps a few tokens for others of their sort, so that the text often still loads.
fn mangle(tokens: &[&str], random: &mut Rng) -> String {
    let mut tokens = tokens.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..tokens.len());
        let first = tokens[at].chars().next();
        let alike: Vec<&str> = match first {
            Some('0'..='9') => EXTREMES.into(),
            _ => tokens
                .iter()
                .copied()
                .filter(|token| token.chars().next() == first)
                .collect(),
        };
        tokens[at] = alike[random.usize(..alike.len())];
    }
    tokens.join(" ")
}

/// Every argument is the buffer's address, whose low half is a harmless count.
fn run_briefly(kernel: &Kernel, buffer: u64) {
    let parameters = buffer
        .to_le_bytes()
        .repeat(kernel.info().parameter_bytes.div_ceil(8) as usize);
    let cancel = &AtomicBool::new(false);
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            ended.recv_timeout(Duration::from_millis(5)).ok();
            cancel.store(true, Ordering::Relaxed);
        });
        let launch = Launch {
            cancel: Some(cancel),
            ..Launch::new([2, 1, 1], [34, 1, 1], &parameters)
        };
        let fault = kernel.launch(&launch).fault;
        assert!(fault.is_none_or(|fault| fault.message.contains(&kernel.info().name)));
        drop(running);
    });
}

/// Set `MANGLED_ROUNDS` for a longer search.
#[test]
fn damaged_modules_never_panic() {
    let rounds = env::var("MANGLED_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/handwritten");
    let mut launched = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        let tokens: Vec<_> = syntax::tokens(&text).collect();
        for seed in 0..rounds {
            let mangled = mangle(&tokens, &mut Rng::with_seed(seed));
            let memory = Arc::new(Memory::new());
            let buffer = memory.allocate(0, 1 << 16).unwrap();
            let Ok(module) = Module::load(&mangled, &memory, DEVICE) else {
                continue;
            };
            assert_eq!(link(&[&mangled]).err(), None, "it loads: {mangled}");
            module
                .kernels()
                .iter()
                .for_each(|kernel| run_briefly(kernel, buffer));
            launched += module.kernels().len();
        }
    }
    assert!(
        launched > 50,
        "only {launched} kernels got as far as a launch"
    );
}
