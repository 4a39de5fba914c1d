//! A kernel's `printf`. As with the real driver, the host's C library formats each number.

use std::ffi::{CString, c_int};

use crate::arithmetic::Integer;

/// Widths and precisions past this are cut to it.
const MAX_WIDTH: usize = 4096;
/// As on hardware, conversions past this many are printed as they stand.
const MAX_ARGUMENTS: u64 = 32;

/// Where a format's arguments come from.
pub(super) trait Arguments {
    type Error;

    /// The next argument, which has 4 or 8 bytes.
    fn next(&mut self, bytes: u64) -> Result<u64, Self::Error>;

    fn string(&mut self, address: u64, max_bytes: usize) -> Result<Vec<u8>, Self::Error>;
}

/// The text, and how many arguments went into it.
pub(super) fn format<A: Arguments>(
    mut format: &[u8],
    arguments: &mut A,
) -> Result<(Vec<u8>, u64), A::Error> {
    let (mut text, mut count) = (Vec::new(), 0);
    loop {
        text.extend(take_while(&mut format, |byte| byte != b'%'));
        match format {
            [] => return Ok((text, count)),
            [_, b'%', rest @ ..] => {
                text.push(b'%');
                format = rest;
            }
            [_, rest @ ..] => match Conversion::parse(rest).filter(|_| count < MAX_ARGUMENTS) {
                Some((conversion, rest)) => {
                    text.extend(conversion.apply(arguments)?);
                    count += conversion.argument_count();
                    format = rest;
                }
                None => {
                    text.push(b'%');
                    format = rest;
                }
            },
        }
    }
}

fn take_while<'f>(text: &mut &'f [u8], wanted: impl Fn(u8) -> bool) -> &'f [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count());
    *text = rest;
    taken
}

/// A width or a precision.
#[derive(Clone, Copy, PartialEq)]
enum Amount {
    Written(i32),
    /// `*`.
    Argument,
}

impl Amount {
    fn parse(text: &mut &[u8]) -> Self {
        if let Some(rest) = text.strip_prefix(b"*") {
            *text = rest;
            return Self::Argument;
        }
        let digits = take_while(text, |byte| byte.is_ascii_digit());
        let number = str::from_utf8(digits)
            .ok()
            .and_then(|digits| digits.parse().ok());
        Self::Written(number.unwrap_or(0))
    }

    fn value<A: Arguments>(self, arguments: &mut A) -> Result<c_int, A::Error> {
        let value = match self {
            Self::Written(value) => value,
            Self::Argument => arguments.next(4)? as i32,
        };
        Ok(value.clamp(-(MAX_WIDTH as i32), MAX_WIDTH as i32))
    }
}

struct Conversion<'f> {
    flags: &'f [u8],
    width: Amount,
    /// Negative if there is none.
    precision: Amount,
    /// The width of an integer argument's value.
    bits: u32,
    letter: u8,
}

enum Number {
    Integer(u64),
    Real(f64),
}

impl<'f> Conversion<'f> {
    /// Reads what follows a `%`, and gives the rest.
    fn parse(mut text: &'f [u8]) -> Option<(Self, &'f [u8])> {
        let flags = take_while(&mut text, |byte| b"-+ #0".contains(&byte));
        let width = Amount::parse(&mut text);
        let has_precision = !take_while(&mut text, |byte| byte == b'.').is_empty();
        let precision = if has_precision {
            Amount::parse(&mut text)
        } else {
            Amount::Written(-1)
        };
        let bits = match take_while(&mut text, |byte| b"hlzjt".contains(&byte)) {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let (&letter, rest) = text.split_first()?;
        b"diouxXeEfFgGaAcsp".contains(&letter).then_some((
            Self {
                flags,
                width,
                precision,
                bits,
                letter,
            },
            rest,
        ))
    }

    fn argument_count(&self) -> u64 {
        1 + u64::from(self.width == Amount::Argument)
            + u64::from(self.precision == Amount::Argument)
    }

    fn apply<A: Arguments>(&self, arguments: &mut A) -> Result<Vec<u8>, A::Error> {
        let (width, precision) = (
            self.width.value(arguments)?,
            self.precision.value(arguments)?,
        );
        let text = match self.letter {
            b'c' => vec![arguments.next(4)? as u8],
            b's' | b'p' => match (self.letter, arguments.next(8)?) {
                (b's', 0) => b"(null)".into(),
                (b's', address) => {
                    arguments.string(address, precision.try_into().unwrap_or(usize::MAX))?
                }
                (_, 0) => b"(nil)".into(),
                (_, address) => format!("{address:#x}").into(),
            },
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                let int = Integer::new(self.bits, matches!(self.letter, b'd' | b'i'));
                let value = int.extend(arguments.next(if self.bits == 64 { 8 } else { 4 })?);
                return Ok(self.number(width, precision, Number::Integer(value)));
            }
            _ => {
                return Ok(self.number(
                    width,
                    precision,
                    Number::Real(f64::from_bits(arguments.next(8)?)),
                ));
            }
        };
        let padding = vec![b' '; (width.unsigned_abs() as usize).saturating_sub(text.len())];
        Ok(if width < 0 || self.flags.contains(&b'-') {
            [text, padding]
        } else {
            [padding, text]
        }
        .concat())
    }

    fn number(&self, width: c_int, precision: c_int, number: Number) -> Vec<u8> {
        let size: &[u8] = if matches!(number, Number::Integer(_)) {
            b"ll"
        } else {
            b""
        };
        let format = CString::new([b"%", self.flags, b"*.*", size, &[self.letter]].concat())
            .unwrap_or_default();
        // Room for the precision's digits after the 309 that a double can have before its point.
        let mut text = vec![0u8; width.abs().max(precision) as usize + 512];
        let (buffer, room, format) = (text.as_mut_ptr().cast(), text.len(), format.as_ptr());
        // SAFETY: the format is one conversion, of known flags and a letter that `apply` matched to
        // this kind of number, so it reads exactly these arguments. At most `room` bytes are written.
        let written = unsafe {
            match number {
                Number::Integer(value) => {
                    libc::snprintf(buffer, room, format, width, precision, value)
                }
                Number::Real(value) => {
                    libc::snprintf(buffer, room, format, width, precision, value)
                }
            }
        };
        text.truncate(written.try_into().unwrap_or(0));
        text
    }
}
