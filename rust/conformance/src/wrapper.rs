//! The PTX module around one instruction form.

use crate::case::{Argument, Role};
use crate::kind::{Format, Kind};

pub const KERNEL: &str = "form";
/// The registers of a form's operands, in order.
pub const OPERANDS: [&str; 4] = ["a", "b", "c", "i"];
/// The registers of a form's results, in order.
pub const RESULTS: [&str; 4] = ["d", "e", "f", "g"];

const PROLOGUE: &str = "\
.reg .pred p, q;
.reg .b16 h, k;
.reg .b32 t, u, row;
.reg .b64 w, address;
mov.u32 t, %ctaid.x;
mov.u32 u, %tid.x;
mad.lo.u32 row, t, 32, u;
";

/// Sixteen bytes for each thread in each writable state space. The global array has room for more
/// rows than any form has.
const CELLS: &str = "\
.shared .align 16 .b8 shared_cells[512];
.local .align 16 .b8 local_cell[16];
.reg .b64 global_cell, shared_cell;
mov.u64 w, global_cells;
mad.wide.u32 global_cell, row, 16, w;
mov.u64 w, shared_cells;
mad.wide.u32 shared_cell, u, 16, w;
";

/// A kernel that loads row N of each input, runs `code`, and stores row N of each output.
pub fn module(code: &str, arguments: &[Argument]) -> String {
    let named = |role, names: [&'static str; 4]| {
        let kinds = arguments
            .iter()
            .filter(move |argument| argument.role == role);
        names.into_iter().zip(kinds.map(|argument| argument.kind))
    };
    let mut parameters = Vec::new();
    let mut body = PROLOGUE.to_owned();
    for (name, kind) in named(Role::Input, OPERANDS).chain(named(Role::Output, RESULTS)) {
        parameters.push(format!(".param .u64 {name}_rows"));
        body += &format!(".reg .{} {name};\n", register_type(kind));
    }
    for (name, kind) in named(Role::Input, OPERANDS) {
        body += &locate(name, kind);
        body += &match kind {
            Kind::Predicate => format!("ld.global.u8 h, [address];\nsetp.ne.u16 {name}, h, 0;\n"),
            _ => format!("ld.global.b{} {name}, [address];\n", kind.size() * 8),
        };
    }
    let mut variables = "";
    if code.contains("_cell") {
        variables = ".global .align 16 .b8 global_cells[65536];\n";
        body += CELLS;
    }
    body += &format!("{code};\n");
    for (name, kind) in named(Role::Output, RESULTS) {
        body += &locate(name, kind);
        body += &match kind {
            Kind::Predicate => format!("selp.u16 h, 1, 0, {name};\nst.global.u8 [address], h;\n"),
            _ => format!("st.global.b{} [address], {name};\n", kind.size() * 8),
        };
    }
    format!(
        ".version 8.8\n.target sm_90\n.address_size 64\n{variables}\
         .visible .entry {KERNEL}({})\n{{\n{body}ret;\n}}\n",
        parameters.join(", ")
    )
}

fn locate(name: &str, kind: Kind) -> String {
    format!(
        "ld.param.u64 address, [{name}_rows];\n\
         cvta.to.global.u64 address, address;\n\
         mad.wide.u32 address, row, {}, address;\n",
        kind.size()
    )
}

fn register_type(kind: Kind) -> String {
    match kind {
        Kind::Predicate => "pred".to_owned(),
        Kind::Float {
            format: format @ (Format::F32 | Format::F64),
            ..
        } => format!("f{}", format.bits()),
        _ => format!("b{}", kind.size().max(2) * 8),
    }
}
