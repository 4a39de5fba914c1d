//! Threads that wait for each other make progress, or are reported if they can't.

use std::time::{Duration, Instant};

use cudajvm_interpreter::FaultKind::Deadlock;

use crate::support::{Rig, assert_mentions};

#[test]
fn warps_at_different_barriers_are_a_deadlock() {
    let rig = Rig::new(
        "",
        "setp.lt.u32 %p1, tid, 32;\n@%p1 bar.sync 1;\n@!%p1 bar.sync 2;",
    );
    assert_mentions(
        rig.fault(64, Deadlock),
        &[
            "PTX line 2: deadlock",
            "1 of its 2 warps",
            "barrier 2 on PTX line 3",
        ],
    );
}

#[test]
fn a_barrier_for_more_threads_than_there_are_is_a_deadlock() {
    assert_mentions(
        Rig::new("", "bar.sync 0, 96;").fault(64, Deadlock),
        &["2 of its 3 warps"],
    );
}

#[test]
fn lanes_split_between_a_shuffle_and_a_barrier_are_a_deadlock() {
    let body =
        "setp.lt.u32 %p1, tid, 16;\n@%p1 shfl.sync.idx.b32 %r1, tid, 0, 31, -1;\nbar.sync 0;";
    assert_mentions(
        Rig::new("", body).fault(32, Deadlock),
        &["PTX line 2", "lanes 0xffff0000 wait on PTX line 3"],
    );
}

#[test]
fn a_barrier_does_not_wait_for_threads_that_exit() {
    let body = "setp.ge.u32 %p1, tid, 40; @%p1 exit; bar.red.popc.u32 %r1, 0, !%p1; st.global.u32 [own], %r1;";
    assert_eq!(Rig::new("", body).run(1, 128)[38..42], [40, 40, 0, 0]);
}

#[test]
fn every_thread_of_every_block_gets_a_contended_lock() {
    let body = "acquire: atom.global.cas.b32 %r1, [out], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra acquire; \
        ld.global.u32 %r2, [out+4]; add.u32 %r2, %r2, 1; st.global.u32 [out+4], %r2; \
        membar.gl; atom.global.exch.b32 %r1, [out], 0;";
    assert_eq!(Rig::new("", body).run(6, 70)[..2], [0, 420]);
}

#[test]
fn a_lane_that_spins_on_a_plain_load_lets_the_others_run() {
    let body = "setp.ne.u32 %p1, tid, 0; @%p1 bra signal; \
        wait: ld.global.u32 %r1, [out+4]; setp.eq.u32 %p2, %r1, 0; @%p2 bra wait; \
        signal: st.global.u32 [own], 5;";
    assert_eq!(Rig::new("", body).run(1, 2)[..2], [5, 5]);
}

#[test]
fn blocks_that_fit_the_device_together_can_wait_for_each_other() {
    let body = "setp.ne.u32 %p1, tid, 0; @!%p1 red.global.add.u32 [out], 1; \
        wait: ld.volatile.global.u32 %r1, [out]; bar.red.popc.u32 %r2, 0, %p1; \
        setp.lt.u32 %p2, %r1, 100; bar.red.or.pred %p2, 0, %p2; @%p2 bra wait;";
    assert_eq!(Rig::new("", body).run(100, 64)[0], 100);
}

#[test]
fn lanes_meet_again_after_a_loop_whose_rare_path_is_at_the_end() {
    let body = "mov.u32 %r1, tid; \
        top: setp.eq.u32 %p1, %r1, 0; @%p1 bra done; and.b32 %r2, %r1, 3; setp.eq.u32 %p2, %r2, 0; @%p2 bra rare; \
        latch: sub.u32 %r1, %r1, 1; bra top; \
        done: activemask.b32 %r3; st.global.u32 [own], %r3; ret; \
        rare: sub.u32 %r1, %r1, 1; bra latch;";
    assert_eq!(Rig::new("", body).run(1, 32)[..32], [u32::MAX; 32]);
}

#[test]
fn a_barrier_object_orders_asynchronous_copies_through_two_phases() {
    let body = "setp.eq.u32 %p1, tid, 0; @%p1 mbarrier.init.shared.b64 [gate], 64; st.global.u32 [own], tid; bar.sync 0; \
        mov.u32 %r1, tile; mad.lo.u32 %r2, tid, 4, %r1; cp.async.ca.shared.global [%r2], [own], 4; \
        cp.async.mbarrier.arrive.noinc.shared.b64 [gate]; \
        first: mbarrier.try_wait.parity.shared.b64 %p2, [gate], 0; @!%p2 bra first; \
        xor.b32 %r3, tid, 63; mad.lo.u32 %r3, %r3, 4, %r1; ld.shared.u32 %r4, [%r3]; \
        mbarrier.arrive.shared.b64 %rd1, [gate]; \
        second: mbarrier.test_wait.shared.b64 %p2, [gate], %rd1; @!%p2 bra second; st.global.u32 [own], %r4;";
    let words = Rig::new(".shared .b64 gate; .shared .b32 tile[64];", body).run(1, 64);
    assert_eq!(words[..64], Vec::from_iter((0..64).rev()));
}

#[test]
fn a_loop_on_the_timer_lasts_as_long_as_it_asks() {
    let body = "mov.u64 %rd1, %globaltimer; add.u64 %rd1, %rd1, 20000000; \
        wait: nanosleep.u32 100000; mov.u64 %rd2, %globaltimer; setp.lt.u64 %p1, %rd2, %rd1; @%p1 bra wait;";
    let (rig, start) = (Rig::new("", body), Instant::now());
    rig.run(3, 64);
    assert!(start.elapsed() >= Duration::from_millis(20));
}
