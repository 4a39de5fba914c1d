//! `printf`, `malloc` and `free` at their limits.

use cudajvm_interpreter::FaultKind;

use crate::support::{Rig, assert_mentions};

const HEAP: &str =
    ".extern .func (.reg .b64 block) malloc(.reg .b64 size); .extern .func free(.reg .b64 block);";

/// A kernel that prints `format` with the 32-bit `arguments`.
fn printing(format: &str, arguments: &[i32]) -> Rig {
    let braced = |list: String| list.replace('[', "{").replace(']', "}");
    let declarations = format!(
        ".extern .func (.reg .b32 count) vprintf(.reg .b64 format, .reg .b64 arguments); \
         .global .b8 format[] = {}; .global .s32 arguments[] = {};",
        braced(format!("{:?}", [format, "\0"].concat().as_bytes())),
        braced(format!("{arguments:?}"))
    );
    Rig::new(
        &declarations,
        "mov.u64 %rd1, format; mov.u64 %rd2, arguments; call (%r1), vprintf, (%rd1, %rd2);",
    )
}

fn printed(format: &str, arguments: &[i32]) -> String {
    let outcome = printing(format, arguments).launch(1, 1, |_| {});
    assert_eq!(outcome.fault, None);
    String::from_utf8(outcome.output).unwrap()
}

#[test]
fn widths_may_be_arguments_and_are_bounded() {
    assert_eq!(
        printed("[%*d|%-3c|%.*x]", &[-4, 7, 65, 3, 255]),
        "[7   |A  |0ff]"
    );
    assert_eq!(printed("%2000000000d", &[1]).len(), 4096);
}

#[test]
fn what_is_no_conversion_is_printed_as_it_stands() {
    assert_eq!(printed("%n %1$s 5%% %", &[0]), "%n %1$s 5% %");
}

#[test]
fn a_missing_argument_or_a_bad_string_is_a_fault() {
    assert_mentions(
        printing("%d %d", &[1]).fault(1, FaultKind::IllegalAddress),
        &["variable arguments"],
    );
    assert_mentions(
        printing("%s", &[8, 0]).fault(1, FaultKind::IllegalAddress),
        &["null pointer"],
    );
}

#[test]
fn only_the_newest_output_is_kept() {
    let outcome = printing("<%d>", &[1]).launch(1, 100, |launch| launch.limits.printf_bytes = 7);
    assert_eq!(outcome.output, b"><1><1>");
}

#[test]
fn malloc_gives_null_once_the_heap_is_used_up() {
    let rig = Rig::new(
        HEAP,
        "call (%rd1), malloc, (400); set.ne.u32.u64 %r1, %rd1, 0; st.global.u32 [own], %r1;",
    );
    assert_eq!(
        rig.launch(1, 3, |launch| launch.limits.heap_bytes = 1000)
            .fault,
        None
    );
    assert_eq!(rig.words()[..3], [u32::MAX, u32::MAX, 0]);
}

#[test]
fn the_heap_checks_its_users() {
    let after_free = |body| {
        Rig::new(
            HEAP,
            &format!("call (%rd1), malloc, (8); st.u32 [%rd1], 1; call free, (%rd1);\n{body}"),
        )
    };
    assert_mentions(
        after_free("st.u32 [%rd1], 1;").fault(1, FaultKind::IllegalAddress),
        &["malloc block", "was freed"],
    );
    for body in ["call free, (%rd1);", "call free, (out);"] {
        assert_mentions(
            after_free(body).fault(1, FaultKind::Trap),
            &["PTX line 2", "not a live block"],
        );
    }
}
