use super::*;

#[test]
fn the_legacy_stream_follows_blocking_streams_only() {
    let gpu = Gpu::new();
    let (blocking, free, word) = (gpu.blocking_stream(), gpu.free_stream(), gpu.word());

    let gate = gpu.gate(free);
    gpu.set(word, 1, free).unwrap();
    assert_eq!(gpu.get(word, LEGACY), 0);
    drop(gate);
    gpu.call().synchronize_stream(free).unwrap();

    let gate = gpu.gate(blocking);
    gpu.set(word, 2, blocking).unwrap();
    assert!(gpu.is_busy(LEGACY));
    gpu.assert_waits_for(gate, |call| call.synchronize_stream(LEGACY));
    assert_eq!(gpu.get(word, free), 2);
}

#[test]
fn blocking_streams_follow_the_legacy_stream_but_not_each_other() {
    let gpu = Gpu::new();
    let (first, second, word) = (gpu.blocking_stream(), gpu.blocking_stream(), gpu.word());

    let gate = gpu.gate(first);
    assert!(gpu.is_busy(LEGACY));
    gpu.set(word, 1, second).unwrap();
    assert_eq!(gpu.get(word, second), 1);

    gpu.set(word, 2, LEGACY).unwrap();
    gpu.set(word, 3, second).unwrap();
    assert_eq!(gpu.get(word, gpu.free_stream()), 1);
    gpu.assert_waits_for(gate, |call| call.synchronize_stream(second));
    assert_eq!(gpu.get(word, LEGACY), 3);
}

#[test]
fn a_destroyed_streams_work_still_comes_before_a_copy() {
    let gpu = Gpu::new();
    let (slow, quick, word) = (gpu.blocking_stream(), gpu.blocking_stream(), gpu.word());
    let held = gpu.free_stream();
    let gate = gpu.gate(held);
    let opened = gpu.event_on(held);
    gpu.call().wait_event(slow, opened, 0).unwrap();
    gpu.set(word, 5, slow).unwrap();
    gpu.event_on(quick);
    gpu.call().destroy_stream(slow).unwrap();
    gpu.call().destroy_stream(quick).unwrap();
    assert_eq!(code(gpu.call().query_stream(slow)), Code::INVALID_HANDLE);

    let mut bytes = [0; 4];
    gpu.assert_waits_for(gate, |call| call.download(&mut bytes, word));
    assert_eq!(bytes, [5, 0, 0, 0]);
}

#[test]
fn thousands_of_streams_wait_for_one_event() {
    const STREAMS: usize = 5000;
    let gpu = Gpu::new();
    let (first, bytes) = (
        gpu.free_stream(),
        gpu.call().allocate(STREAMS as u64).unwrap(),
    );
    let gate = gpu.gate(first);
    let event = gpu.event_on(first);
    for offset in 0..STREAMS as u64 {
        let stream = gpu.free_stream();
        gpu.call().wait_event(stream, event, 0).unwrap();
        gpu.call()
            .fill_async(bytes + offset, &[9], 1, stream)
            .unwrap();
        gpu.call().destroy_stream(stream).unwrap();
    }
    gpu.assert_waits_for(gate, Call::synchronize_context);

    let mut host = [0; STREAMS];
    gpu.call().download(&mut host, bytes).unwrap();
    assert_eq!(host, [9; STREAMS]);
}

#[test]
fn a_wait_uses_the_record_of_its_own_moment_even_across_devices() {
    let gpu = Gpu::with(&[("devices", "sm_90,sm_120")]);
    let (held, idle) = (gpu.free_stream(), gpu.free_stream());
    let gate = gpu.gate(held);
    let event = gpu.event_on(held);
    gpu.select(1);
    let waiting = gpu.free_stream();
    gpu.call().wait_event(waiting, event, 0).unwrap();

    assert_fails(
        gpu.call().record_event(event, waiting),
        Code::INVALID_HANDLE,
        "different devices",
    );
    gpu.call().record_event(event, idle).unwrap();
    gpu.call().query_event(event).unwrap();
    gpu.assert_waits_for(gate, |call| call.synchronize_stream(waiting));
}

#[test]
fn elapsed_time_needs_two_timed_events_that_were_reached() {
    let gpu = Gpu::new();
    let elapsed = |start, end| gpu.call().elapsed_milliseconds(start, end);
    let (unrecorded, untimed) = (
        gpu.call().create_event(0).unwrap(),
        gpu.call().create_event(2).unwrap(),
    );
    gpu.call().query_event(unrecorded).unwrap();
    gpu.call().record_event(untimed, LEGACY).unwrap();
    let start = gpu.event_on(LEGACY);
    let gate = gpu.gate(LEGACY);
    let end = gpu.event_on(LEGACY);

    assert_fails(
        elapsed(start, unrecorded),
        Code::INVALID_HANDLE,
        "not been recorded",
    );
    assert_fails(
        elapsed(untimed, end),
        Code::INVALID_HANDLE,
        "timing disabled",
    );
    assert_eq!(code(elapsed(start, end)), Code::NOT_READY);
    gpu.assert_waits_for(gate, |call| call.synchronize_event(end));
    let forward = elapsed(start, end).unwrap();
    assert!(forward > 0.0);
    assert_eq!(elapsed(end, start), Ok(-forward));
}

#[test]
fn flags_are_checked_and_priorities_clamped() {
    let gpu = Gpu::new();
    assert_eq!(code(gpu.call().create_stream(2, 0)), Code::INVALID_VALUE);
    assert_eq!(
        [8, 4, 6].map(|flags| code(gpu.call().create_event(flags)).0),
        [1, 1, 0]
    );

    let urgent = gpu.call().create_stream(1, -100).unwrap();
    assert_eq!(gpu.call().stream_priority_range(), Ok((0, -5)));
    assert_eq!(gpu.call().stream_priority(urgent), Ok(-5));
    assert_eq!(gpu.call().stream_flags(urgent), Ok(1));
    let context = gpu.select(0);
    assert_eq!(gpu.call().stream_context(urgent), Ok(context));
}

#[test]
fn a_callback_runs_on_another_thread_and_may_not_call_the_driver() {
    let gpu = Gpu::new();
    let (sender, seen) = mpsc::channel();
    let callback = move |status| {
        sender
            .send((status, code(gpu.0.call()), thread::current().id()))
            .unwrap()
    };
    gpu.call().add_callback(LEGACY, callback).unwrap();

    let (status, nested_call, thread) = seen.recv().unwrap();
    assert_eq!((status, nested_call), (Code::SUCCESS, Code::NOT_PERMITTED));
    assert_ne!(thread, thread::current().id());
}

#[test]
fn a_stream_may_not_be_destroyed_until_a_callback_has_followed_its_last() {
    let gpu = Gpu::new();
    let stream = gpu.call().create_stream(1, 0).unwrap();
    let destroy = || code(gpu.call().destroy_stream(stream));
    let gate = gpu.gate(stream);
    assert_eq!(destroy(), Code::ILLEGAL_STATE);
    drop(gate);
    gpu.call().synchronize_stream(stream).unwrap();
    assert_eq!(destroy(), Code::ILLEGAL_STATE);

    gpu.call().add_callback(LEGACY, drop).unwrap();
    gpu.call().synchronize_stream(LEGACY).unwrap();
    assert_eq!(destroy(), Code::SUCCESS);
}

#[test]
fn a_handle_of_another_kind_or_none_is_refused() {
    let gpu = Gpu::new();
    for handle in [gpu.event_on(LEGACY), Handle(0xDEAD_BEEF)] {
        assert_eq!(
            code(gpu.call().synchronize_stream(handle)),
            Code::INVALID_HANDLE
        );
        assert_eq!(code(gpu.call().unload_module(handle)), Code::INVALID_HANDLE);
        assert_eq!(
            code(gpu.call().set_current_context(handle)),
            Code::INVALID_CONTEXT
        );
    }
    assert_eq!(
        code(gpu.call().destroy_stream(LEGACY)),
        Code::INVALID_HANDLE
    );
}
