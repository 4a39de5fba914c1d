//! Resolves operands. Whatever is neither a register nor a number is computed into a temporary.

use cudajvm_ptx::syntax::{Constant, Operand, Type};

use super::function::FunctionDecoder;
use super::scope::{Binding, Declared, Location, Stored};
use crate::arithmetic::{Format, Lanewise, Round, cheap};
use crate::code::{Op, Register, Source, Space, Special, window};
use crate::modifiers::Refusal;

/// The bits of a literal as an operand of type `ty`.
pub(super) fn constant_bits(constant: Constant, ty: Type) -> u64 {
    let nearest = |format: Format, value| format.round(value, Round::NearestTiesToEven);
    match (constant, ty) {
        (Constant::Integer(value), Type::Pred) => (value != 0).into(),
        (Constant::Integer(value), Type::F32) => nearest(Format::F32, value as f64),
        (Constant::Integer(value), Type::F64) => nearest(Format::F64, value as f64),
        (Constant::Integer(value), _) => value as u64,
        (Constant::F32(bits), Type::F64) => Format::F32.value(bits.into()).to_bits(),
        (Constant::F32(bits), _) => bits.into(),
        (Constant::F64(bits), Type::F32 | Type::B32) => nearest(Format::F32, f64::from_bits(bits)),
        (Constant::F64(bits), Type::F16) => nearest(Format::F16, f64::from_bits(bits)),
        (Constant::F64(bits), _) => bits,
    }
}

/// The operands as an array, if there are as many.
pub(super) fn exactly<'a, const N: usize>(
    operands: &'a [Operand<'a>],
) -> Result<&'a [Operand<'a>; N], Refusal> {
    operands
        .try_into()
        .map_err(|_| wrong_count(N, operands.len()))
}

pub(super) fn wrong_count(expected: usize, found: usize) -> Refusal {
    format!("it takes {expected} operands, not {found}")
}

/// An address in the making.
pub(super) struct Address {
    pub base: Source,
    pub offset: i64,
    /// The space of the variable that it names, if it names one.
    pub space: Option<Space>,
    /// Whether the base is a register of under 64 bits.
    pub is_narrow: bool,
}

/// One of the elements of a vector operand.
enum Element<'a> {
    Written(&'a Operand<'a>),
    Row(Register),
}

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn find(&mut self, name: &'a str) -> Option<Binding<'a>> {
        self.scopes
            .find(name, self.code.len())
            .or_else(|| self.module.symbols.get(name).copied())
    }

    pub fn resolve(&mut self, name: &'a str) -> Result<Binding<'a>, Refusal> {
        match self.find(name) {
            None => Err(format!("{name} is not declared")),
            Some(Binding::Unresolved) => {
                self.module.met_extern = true;
                Err(format!(
                    "unresolved extern {name}: link in the PTX that defines it"
                ))
            }
            Some(binding) => Ok(binding),
        }
    }

    fn register(&mut self, name: &'a str) -> Result<Declared, Refusal> {
        match self.resolve(name)? {
            Binding::Register(declared) => Ok(declared),
            _ => Err(format!("{name} is not a register")),
        }
    }

    pub fn typed_register(&mut self, name: &'a str, ty: Type) -> Result<Register, Refusal> {
        scalar(name, self.register(name)?, ty)
    }

    fn component(&mut self, name: &'a str, part: &str, ty: Type) -> Result<Register, Refusal> {
        let vector = self.register(name)?;
        let index = ["x", "y", "z", "w", "r", "g", "b", "a"]
            .iter()
            .position(|&known| known == part);
        let index = index
            .map(|index| index as u32 % 4)
            .filter(|&index| index < vector.rows);
        let index = index.ok_or_else(|| format!("{name} has no part .{part}"))?;
        scalar(
            name,
            Declared {
                first: Register(vector.first.0 + index),
                rows: 1,
                ..vector
            },
            ty,
        )
    }

    pub fn result(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register, Refusal> {
        match *operand {
            Operand::Sink => Ok(Register::SINK),
            Operand::Name(name) => self.typed_register(name, ty),
            Operand::Component(name, part) => self.component(name, part, ty),
            Operand::Vector(ref elements) if elements.len() == 1 => self.result(&elements[0], ty),
            _ => Err("its result must be a register".into()),
        }
    }

    /// A result that may be written `d|p`.
    pub fn result_pair(
        &mut self,
        operand: &'a Operand<'a>,
        ty: Type,
    ) -> Result<(Register, Register), Refusal> {
        match operand {
            Operand::Pair(first, second) => {
                Ok((self.result(first, ty)?, self.result(second, Type::Pred)?))
            }
            _ => Ok((self.result(operand, ty)?, Register::SINK)),
        }
    }

    pub fn source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Source, Refusal> {
        match *operand {
            Operand::Constant(constant) => Ok(self.module.constant(constant_bits(constant, ty))),
            Operand::Name(name) => self.named_source(name, ty),
            Operand::Component(name, part) if self.find(name).is_none() => {
                self.special(name, Some(part))
            }
            Operand::Component(name, part) => self.component(name, part, ty).map(Source::Register),
            Operand::Not(name) => {
                let predicate = Source::Register(self.typed_register(name, Type::Pred)?);
                Ok(self.computed(cheap(|a, _, _| !a), &[predicate]))
            }
            Operand::Offset(name, offset) => {
                let base = self.named_source(name, ty)?;
                Ok(self.sum(base, offset))
            }
            Operand::Element { .. } => {
                let address = self.address(operand)?;
                Ok(self.sum(address.base, address.offset))
            }
            Operand::Vector(ref elements) if elements.len() == 1 => self.source(&elements[0], ty),
            _ => Err("an operand is not a register, a number or a variable".into()),
        }
    }

    fn named_source(&mut self, name: &'a str, ty: Type) -> Result<Source, Refusal> {
        let binding = match self.find(name) {
            None if name.starts_with('%') => return self.special(name, None),
            None | Some(Binding::Unresolved) => self.resolve(name)?,
            Some(binding) => binding,
        };
        match binding {
            Binding::Register(declared) => scalar(name, declared, ty).map(Source::Register),
            Binding::Stored(stored) => {
                let address = self.address_of(stored);
                Ok(self.sum(address.base, address.offset))
            }
            Binding::Function(index) => Ok(self.function_address(index)),
            Binding::Opaque => Err(format!(
                "{name} is a texture or surface, and those are not emulated"
            )),
            _ => Err(format!("{name} has no value")),
        }
    }

    pub fn function_address(&mut self, index: u32) -> Source {
        self.module.constant(window::FUNCTION + u64::from(index))
    }

    fn elements(
        &mut self,
        operand: &'a Operand<'a>,
        count: usize,
    ) -> Result<Vec<Element<'a>>, Refusal> {
        let elements: Vec<_> = match *operand {
            _ if count == 1 => vec![Element::Written(operand)],
            Operand::Vector(ref elements) => elements.iter().map(Element::Written).collect(),
            Operand::Name(name) => {
                let vector = self.register(name)?;
                (0..vector.rows)
                    .map(|index| Element::Row(Register(vector.first.0 + index)))
                    .collect()
            }
            _ => Vec::new(),
        };
        if elements.len() == count {
            Ok(elements)
        } else {
            Err(format!("it needs a vector of {count} elements"))
        }
    }

    pub fn results(
        &mut self,
        operand: &'a Operand<'a>,
        ty: Type,
        count: usize,
    ) -> Result<Vec<Register>, Refusal> {
        let results = self
            .elements(operand, count)?
            .into_iter()
            .map(|element| match element {
                Element::Written(operand) => self.result(operand, ty),
                Element::Row(register) => Ok(register),
            });
        results.collect()
    }

    pub fn sources(
        &mut self,
        operand: &'a Operand<'a>,
        ty: Type,
        count: usize,
    ) -> Result<Vec<Source>, Refusal> {
        if let Operand::Name(name) = *operand
            && count == 4
            && self.find(name).is_none()
        {
            let axes = ["x", "y", "z"].map(|axis| self.special(name, Some(axis)));
            return axes.into_iter().chain([Ok(Source::ZERO)]).collect();
        }
        let sources = self
            .elements(operand, count)?
            .into_iter()
            .map(|element| match element {
                Element::Written(operand) => self.source(operand, ty),
                Element::Row(register) => Ok(Source::Register(register)),
            });
        sources.collect()
    }

    /// How many elements `operand` has.
    pub fn vector_length(&mut self, operand: &'a Operand<'a>) -> usize {
        match *operand {
            Operand::Vector(ref elements) => elements.len(),
            Operand::Name(name) => self
                .register(name)
                .map_or(1, |declared| declared.rows as usize),
            _ => 1,
        }
    }

    pub fn address(&mut self, operand: &'a Operand<'a>) -> Result<Address, Refusal> {
        let (name, offset) = match *operand {
            Operand::Address { base: None, offset } => {
                return Ok(Address {
                    base: Source::ZERO,
                    offset,
                    space: None,
                    is_narrow: false,
                });
            }
            Operand::Address {
                base: Some(name),
                offset,
            } => (name, offset),
            Operand::Element {
                array,
                register,
                index,
            } => return self.element_address(array, register, index),
            _ => return Err("it needs an address in brackets".into()),
        };
        match self.resolve(name)? {
            Binding::Register(Declared { first, ty, .. }) => Ok(Address {
                base: Source::Register(first),
                offset,
                space: None,
                is_narrow: ty.size() < 8,
            }),
            Binding::Stored(stored) => {
                let address = self.address_of(stored);
                Ok(Address {
                    offset: address.offset.wrapping_add(offset),
                    ..address
                })
            }
            _ => Err(format!("{name} is not an address")),
        }
    }

    fn element_address(
        &mut self,
        array: &'a str,
        register: Option<&'a str>,
        index: i64,
    ) -> Result<Address, Refusal> {
        let Binding::Stored(stored) = self.resolve(array)? else {
            return Err(format!("{array} is not an array"));
        };
        let mut address = self.address_of(stored);
        let stride = i64::from(stored.element_bytes);
        address.offset = address.offset.wrapping_add(index.wrapping_mul(stride));
        if let Some(name) = register {
            let index = Source::Register(self.register(name)?.first);
            let step = cheap(move |base, index, _| {
                base.wrapping_add_signed(i64::from(index as i32) * stride)
            });
            address.base = self.computed(step, &[address.base, index]);
        }
        Ok(address)
    }

    fn address_of(&mut self, stored: Stored) -> Address {
        let (base, offset) = match stored.location {
            Location::Fixed(address) => (Source::ZERO, address),
            Location::Frame(offset) => (Source::Register(Register::FRAME), offset),
            Location::Shared(index) => {
                self.function.uses.shared_variables.push(index);
                (self.read_special(Special::SharedAddress(index)), 0)
            }
        };
        Address {
            base,
            offset: offset as i64,
            space: Some(stored.space),
            is_narrow: false,
        }
    }

    pub fn sum(&mut self, base: Source, offset: i64) -> Source {
        if offset == 0 {
            return base;
        }
        let offset = self.module.constant(offset as u64);
        if base == Source::ZERO {
            offset
        } else {
            self.computed(cheap(|a, b, _| a.wrapping_add(b)), &[base, offset])
        }
    }

    /// Emits `function` of `inputs`, and gives where its result is.
    pub fn computed(&mut self, function: Lanewise, inputs: &[Source]) -> Source {
        let result = self.temporary();
        self.emit(Op::compute(function, result, inputs));
        Source::Register(result)
    }
}

/// `declared`, if it can hold a value of type `ty`.
fn scalar(name: &str, declared: Declared, ty: Type) -> Result<Register, Refusal> {
    let fits = declared.ty.size() >= ty.size() && (declared.ty == Type::Pred) == (ty == Type::Pred);
    match declared.rows {
        1 if fits => Ok(declared.first),
        1 => Err(format!(
            "{name} is a {} register, where {ty} is needed",
            declared.ty
        )),
        _ => Err(format!("{name} is a vector, where {ty} is needed")),
    }
}
