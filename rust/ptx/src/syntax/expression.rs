//! Literals and constant expressions, evaluated as they are read.
//!
//! The rules are C's, on 64-bit integers that are signed unless something makes them unsigned.

use std::cmp::Ordering;

use super::Constant;
use super::lexer::Token;
use super::parser::{Parser, Result};

/// The one predefined constant.
pub(super) const WARP_SIZE_NAME: &str = "WARP_SZ";
const WARP_SIZE: i64 = 32;

#[derive(Clone, Copy)]
enum Value {
    Integer {
        bits: i64,
        unsigned: bool,
    },
    /// Kept as bits, so that a NaN's payload survives.
    Single(u32),
    Double(f64),
}

impl Value {
    fn signed(bits: impl Into<i64>) -> Value {
        Value::Integer {
            bits: bits.into(),
            unsigned: false,
        }
    }

    fn to_f64(self) -> f64 {
        match self {
            Value::Integer {
                bits,
                unsigned: true,
            } => bits.cast_unsigned() as f64,
            Value::Integer {
                bits,
                unsigned: false,
            } => bits as f64,
            Value::Single(bits) => f32::from_bits(bits).into(),
            Value::Double(value) => value,
        }
    }
}

impl Parser<'_> {
    pub(super) fn constant(&mut self) -> Result<Constant> {
        Ok(match self.conditional()? {
            Value::Integer { bits, .. } => Constant::Integer(bits),
            Value::Single(bits) => Constant::F32(bits),
            Value::Double(value) => Constant::F64(value.to_bits()),
        })
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let value = self.conditional()?;
        self.bits_of(value)
    }

    /// The `+8`, `+-8` or `-8` that may follow a name.
    pub(super) fn offset(&mut self) -> Result<i64> {
        if self.at("+") || self.at("-") {
            self.integer()
        } else {
            Ok(0)
        }
    }

    /// A lone literal that fits `T`, for where an operator would be ambiguous, as in `%r<8>`.
    pub(super) fn whole_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let Token::Number(text) = self.token else {
            return self.expected("a whole number");
        };
        let Some(Value::Integer { bits, .. }) = literal(text) else {
            return self.expected("a whole number");
        };
        let Ok(number) = T::try_from(bits.cast_unsigned()) else {
            return self.fail(format!("{} is too large here", self.token));
        };
        self.advance();
        Ok(number)
    }

    fn bits_of(&self, value: Value) -> Result<i64> {
        match value {
            Value::Integer { bits, .. } => Ok(bits),
            _ => self.fail("expected an integer, but found a floating-point number"),
        }
    }

    fn conditional(&mut self) -> Result<Value> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::conditional)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        let chosen = if self.bits_of(condition)? != 0 {
            yes
        } else {
            no
        };
        let is_unsigned = |value| matches!(value, Value::Integer { unsigned: true, .. });
        Ok(match chosen {
            Value::Integer { bits, .. } => Value::Integer {
                bits,
                unsigned: is_unsigned(yes) || is_unsigned(no),
            },
            float => float,
        })
    }

    /// Reads the operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Value> {
        let mut left = self.unary()?;
        while let Token::Symbol(operator) = self.token
            && let Some(level) = precedence(operator).filter(|&level| level > floor)
        {
            self.advance();
            let right = self.nested(|parser| parser.binary(level))?;
            left = apply(operator, left, right).or_else(|cause| self.fail(cause))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value> {
        let value = match self.token {
            Token::Number(text) => match literal(text) {
                Some(value) => value,
                None => return self.fail(format!("{} is not a valid number", self.token)),
            },
            Token::Name(WARP_SIZE_NAME) => Value::signed(WARP_SIZE),
            Token::Symbol("(") => return self.nested(Self::parenthesized),
            Token::Symbol(operator @ ("+" | "-" | "!" | "~")) => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                return Ok(match (operator, operand) {
                    ("+", _) => operand,
                    ("-", Value::Single(bits)) => Value::Single(bits ^ 1 << 31),
                    ("-", Value::Double(value)) => Value::Double(-value),
                    ("-", Value::Integer { bits, unsigned }) => Value::Integer {
                        bits: bits.wrapping_neg(),
                        unsigned,
                    },
                    ("!", _) => Value::signed(self.bits_of(operand)? == 0),
                    _ => Value::Integer {
                        bits: !self.bits_of(operand)?,
                        unsigned: true,
                    },
                });
            }
            _ => return self.expected("a value"),
        };
        self.advance();
        Ok(value)
    }

    /// `(expression)`, or a cast and its operand.
    fn parenthesized(&mut self) -> Result<Value> {
        self.expect("(")?;
        if let Token::Dotted(cast @ ("s64" | "u64")) = self.token {
            self.advance();
            self.expect(")")?;
            let operand = self.unary()?;
            return Ok(Value::Integer {
                bits: self.bits_of(operand)?,
                unsigned: cast == "u64",
            });
        }
        let value = self.conditional()?;
        self.expect(")")?;
        Ok(value)
    }
}

fn literal(text: &str) -> Option<Value> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'f' | b'F', bits @ ..] if bits.len() == 8 => {
            return u32::from_str_radix(&text[2..], 16).ok().map(Value::Single);
        }
        [b'0', b'd' | b'D', bits @ ..] if bits.len() == 16 => {
            let bits = u64::from_str_radix(&text[2..], 16).ok()?;
            return Some(Value::Double(f64::from_bits(bits)));
        }
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(Value::Double),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let without_suffix = digits.strip_suffix('U');
    let bits = u64::from_str_radix(without_suffix.unwrap_or(digits), radix)
        .ok()?
        .cast_signed();
    Some(Value::Integer {
        bits,
        unsigned: without_suffix.is_some() || bits < 0,
    })
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

type Outcome = std::result::Result<Value, &'static str>;

fn apply(operator: &str, left: Value, right: Value) -> Outcome {
    let (
        Value::Integer {
            bits: a,
            unsigned: left_unsigned,
        },
        Value::Integer {
            bits: b,
            unsigned: right_unsigned,
        },
    ) = (left, right)
    else {
        return apply_to_floats(operator, left.to_f64(), right.to_f64());
    };
    let either_unsigned = left_unsigned || right_unsigned;
    let (unsigned_a, unsigned_b) = (a.cast_unsigned(), b.cast_unsigned());
    let (bits, unsigned) = match operator {
        "+" => (a.wrapping_add(b), either_unsigned),
        "-" => (a.wrapping_sub(b), either_unsigned),
        "*" => (a.wrapping_mul(b), either_unsigned),
        "/" | "%" if b == 0 => return Err("a constant expression divides by zero"),
        "/" if either_unsigned => ((unsigned_a / unsigned_b).cast_signed(), true),
        "/" => (a.wrapping_div(b), false),
        "%" => ((unsigned_a % unsigned_b).cast_signed(), true),
        "<<" => (a.wrapping_shl(b as u32), left_unsigned),
        ">>" if left_unsigned => (unsigned_a.wrapping_shr(b as u32).cast_signed(), true),
        ">>" => (a.wrapping_shr(b as u32), false),
        "&" => (a & b, either_unsigned),
        "|" => (a | b, either_unsigned),
        "^" => (a ^ b, either_unsigned),
        "&&" => return Ok(Value::signed(a != 0 && b != 0)),
        "||" => return Ok(Value::signed(a != 0 || b != 0)),
        _ if either_unsigned => return compare(operator, Some(unsigned_a.cmp(&unsigned_b))),
        _ => return compare(operator, Some(a.cmp(&b))),
    };
    Ok(Value::Integer { bits, unsigned })
}

fn apply_to_floats(operator: &str, a: f64, b: f64) -> Outcome {
    Ok(Value::Double(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => return compare(operator, a.partial_cmp(&b)),
    }))
}

fn compare(operator: &str, order: Option<Ordering>) -> Outcome {
    let test = match operator {
        "!=" => return Ok(Value::signed(order != Some(Ordering::Equal))),
        "==" => Ordering::is_eq,
        "<" => Ordering::is_lt,
        ">" => Ordering::is_gt,
        "<=" => Ordering::is_le,
        ">=" => Ordering::is_ge,
        _ => {
            return Err(
                "a constant expression applies an integer operator to a floating-point number",
            );
        }
    };
    Ok(Value::signed(order.is_some_and(test)))
}
