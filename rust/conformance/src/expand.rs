//! Turns one line of an instruction table into every form that it stands for.

use anyhow::{Context, Result};

/// Expands each `<x,y>` to its choices. `<T=x,y>` also puts the choice in place of each later `<T>`.
pub fn expand(line: &str) -> Result<Vec<String>> {
    let Some((before, rest)) = line.split_once('<') else {
        return Ok(vec![line.to_owned()]);
    };
    let (group, after) = rest.split_once('>').context("a `<` is not closed")?;
    let (name, choices) = group.split_once('=').unwrap_or(("", group));
    let mut forms = Vec::new();
    for choice in choices.split(',') {
        let tails = expand(&after.replace(&format!("<{name}>"), choice))?;
        forms.extend(tails.iter().map(|tail| format!("{before}{choice}{tail}")));
    }
    Ok(forms)
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn groups_are_crossed_and_names_repeat_their_choice() {
        assert_eq!(
            expand("neg<,.ftz>.<T=f16,f32> :: <T>").unwrap(),
            [
                "neg.f16 :: f16",
                "neg.f32 :: f32",
                "neg.ftz.f16 :: f16",
                "neg.ftz.f32 :: f32"
            ]
        );
    }
}
