//! Input past the limits, and input that is merely large.
//!
//! Nothing is timed: at these sizes, quadratic work would never finish.

use std::fmt::Write;

use cudajvm_ptx::syntax::{MAX_NESTING, parse};

use crate::{HEADER, image, in_kernel};

fn refusal(source: &str) -> String {
    parse(source).unwrap_err().message
}

#[test]
fn every_recursion_is_bounded() {
    let nests = [
        ("", "{", "", "}", ""),
        ("x ", "{", "a", "}", ";"),
        ("x ", "[a, ", "a", "]", ";"),
        ("x ", "(", "1", ")", ";"),
        ("x ", "-", "1", "", ";"),
        ("x ", "(.s64)", "1", "", ";"),
        ("x ", "1 ? 1 : ", "1", "", ";"),
        (".global .b8 a = ", "{", "1", "}", ";"),
    ];
    for (before, open, middle, close, after) in nests {
        let nest = |depth| {
            in_kernel(
                &[
                    before,
                    &open.repeat(depth),
                    middle,
                    &close.repeat(depth),
                    after,
                ]
                .concat(),
            )
        };
        assert!(parse(&nest(MAX_NESTING)).is_ok(), "{open}");
        for depth in [MAX_NESTING + 1, 100_000] {
            assert_eq!(
                refusal(&nest(depth)),
                "nesting is deeper than the limit of 64",
                "{open}"
            );
        }
    }
}

#[test]
fn short_text_cannot_ask_for_much() {
    for body in [
        ".reg .b32 %r<16777217>;",
        ".local .b64 a[4294967296][4294967296];",
        ".local .b8 a[-1];",
        "t: .branchtargets L<4000000000>;",
        &"t: .branchtargets L<10000>;".repeat(100),
    ] {
        let message = refusal(&in_kernel(body));
        assert!(message.contains("the limit of"), "{message}");
    }
}

#[test]
fn long_flat_runs_take_no_stack() {
    for (before, item, after) in [
        ("x 0", "+1", ";"),
        ("x a", ",a", ";"),
        ("x", ".y", ";"),
        ("", "/**/", ""),
        ("", "L:", ""),
    ] {
        assert!(
            parse(&in_kernel(&[before, &item.repeat(200_000), after].concat())).is_ok(),
            "{item}"
        );
    }
}

#[test]
fn fifty_megabytes_with_ten_thousand_kernels() {
    const KERNELS: usize = 10_000;
    const INSTRUCTIONS: usize = 100;
    let body = "\tld.global.nc.v2.f32 \t{%f101, %f102}, [%rd14+1024];\n".repeat(INSTRUCTIONS);
    let mut source = HEADER.to_owned();
    for index in 0..KERNELS {
        writeln!(
            source,
            ".visible .entry k{index}(.param .u64 a, .param .f32 b)\n{{\n{body}}}"
        )
        .unwrap();
    }
    assert!(source.len() > 50_000_000);

    let image = image(source);
    let kernels = image.kernels().unwrap();
    assert_eq!(kernels.len(), KERNELS);
    assert_eq!(kernels[KERNELS - 1].to_string(), "k9999(.u64, .f32)");

    let module = parse(image.ptx().unwrap()).unwrap();
    let last = &module.functions[KERNELS - 1];
    assert_eq!(last.line as usize, 4 + (KERNELS - 1) * (INSTRUCTIONS + 3));
    assert_eq!(last.body.as_ref().unwrap().len(), INSTRUCTIONS);
}
