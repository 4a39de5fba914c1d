//! Finds the `#include` and `__has_include` operands in C++ text, without preprocessing it.

#[derive(Debug, PartialEq, Eq)]
pub enum Include<'a> {
    /// `<name>`, sought on the include path.
    Angled(&'a str),
    /// `"name"`, also sought beside the including file.
    Quoted(&'a str),
    /// `#include MACRO`, which only a preprocessor could follow.
    Computed,
}

/// What `text` includes or tests for. Its continued lines must be joined already.
pub fn includes(text: &str) -> impl Iterator<Item = Include<'_>> {
    text.match_indices("include").filter_map(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let after = skip_blanks(after.strip_prefix("_next").unwrap_or(after));
        if before.ends_with("__has_") {
            if after.starts_with("/*") {
                return Some(Include::Computed);
            }
            let operand = skip_blanks(after.strip_prefix('(')?);
            return Some(header_name(operand).unwrap_or(Include::Computed));
        }
        let before = before.trim_end_matches([' ', '\t']);
        // A comment here may hide the `#`; assuming that it does costs a cache hit at worst.
        let lead = ["#", "%:", "*/"]
            .iter()
            .find_map(|mark| before.strip_suffix(mark))?;
        let lead = lead.trim_end_matches([' ', '\t']);
        let starts_line = lead.is_empty()
            || lead.ends_with(['\n', '\r'])
            || lead.ends_with("*/")
            || before.ends_with("*/");
        header_name(after).or(starts_line.then_some(Include::Computed))
    })
}

/// Gives up at a comment that ends out of reach, so that many of them cost linear time.
fn skip_blanks(whole: &str) -> &str {
    let reach = within_reach(whole);
    let mut text = reach;
    loop {
        text = text.trim_start_matches([' ', '\t']);
        match text.strip_prefix("/*").and_then(|rest| rest.find("*/")) {
            Some(length) => text = &text[length + "/**/".len()..],
            None => return &whole[reach.len() - text.len()..],
        }
    }
}

fn header_name(text: &str) -> Option<Include<'_>> {
    let between = |open, close| Some(within_reach(text.strip_prefix(open)?).split_once(close)?.0);
    between('"', '"')
        .map(Include::Quoted)
        .or_else(|| between('<', '>').map(Include::Angled))
}

/// Bounds the search for a closing mark, so that many unclosed ones cost linear time.
fn within_reach(text: &str) -> &str {
    const LONGEST_PATH: usize = 4096;
    let end = (0..=text.len().min(LONGEST_PATH)).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_behind_too_many_comments_is_not_followed() {
        let behind = |count| format!("#include{}<a.h>", "/**/".repeat(count));
        assert_eq!(includes(&behind(3)).next(), Some(Include::Angled("a.h")));
        assert_eq!(includes(&behind(2000)).next(), Some(Include::Computed));
    }

    #[test]
    fn prose_is_no_directive() {
        let text = "// we #include nothing\n#if defined(__has_include)\nint included;";
        assert_eq!(includes(text).count(), 0);
    }
}
