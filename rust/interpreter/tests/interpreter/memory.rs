//! The address space as the host sees it.

use cudajvm_interpreter::{Memory, OutOfMemory};

use crate::support::assert_mentions;

fn read<const N: usize>(memory: &Memory, address: u64) -> [u8; N] {
    let mut bytes = [0; N];
    memory.span(address, N).unwrap().read(&mut bytes);
    bytes
}

#[test]
fn fills_and_overlapping_copies_touch_only_their_range() {
    let memory = Memory::new();
    let start = memory.allocate(0, 40_002).unwrap();
    memory.span(start + 1, 40_000).unwrap().fill(&[1, 2, 3, 4]);
    assert_eq!(
        [read(&memory, start), read(&memory, start + 39_997)],
        [[0, 1, 2, 3, 4], [1, 2, 3, 4, 0]]
    );
    memory
        .span(start + 2, 4)
        .unwrap()
        .copy_from(&memory.span(start + 1, 4).unwrap());
    assert_eq!(read(&memory, start), [0, 1, 1, 2, 3, 4, 2]);
}

#[test]
fn the_last_byte_of_a_buffer_past_4_gib_makes_the_round_trip() {
    let (memory, size) = (Memory::new(), (4 << 30) + 1);
    let last = memory.allocate(0, size).unwrap() + size - 1;
    memory.span(last, 1).unwrap().write(&[9]);
    assert_eq!(read(&memory, last - 1), [0, 9]);
    assert_mentions(memory.span(last, 2).unwrap_err(), &["run past the end"]);
}

#[test]
fn impossible_sizes_are_refused() {
    assert_eq!(
        [0, 1 << 60, u64::MAX].map(|size| Memory::new().allocate(0, size)),
        [Err(OutOfMemory); 3]
    );
}

#[test]
fn a_span_outlives_a_free() {
    let memory = Memory::new();
    let start = memory.allocate(0, 1).unwrap();
    let (span, mut byte) = (memory.span(start, 1).unwrap(), [0]);
    assert!(memory.free(start).is_some() && memory.free(start).is_none());
    span.write(&[5]);
    span.read(&mut byte);
    assert_eq!(byte, [5]);
}

#[test]
fn a_reset_frees_one_device() {
    let memory = Memory::new();
    let starts = [0, 1].map(|device| memory.allocate(device, 100).unwrap());
    memory.reset(0);
    assert_eq!([memory.used(0), memory.used(1)], [0, 100]);
    assert_eq!(
        starts.map(|start| memory.region(start).is_some()),
        [false, true]
    );
}
