//! The types that a variable can have.

use std::fmt;

macro_rules! types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// The type of a variable, as also named by instructions' modifiers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $(#[doc = concat!("`.", $name, "`.")] $variant,)*
        }

        impl Type {
            /// The type with this name, given without the dot.
            pub fn from_name(name: &str) -> Option<Type> {
                match name {
                    $($name => Some(Type::$variant),)*
                    _ => None,
                }
            }

            /// The name, without the dot.
            pub fn name(self) -> &'static str {
                match self {
                    $(Type::$variant => $name,)*
                }
            }

            /// The size in bytes: 1 for a predicate, and a handle's 8 for the opaque types.
            pub fn size(self) -> u32 {
                match self {
                    $(Type::$variant => $size,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B8 "b8" 1,
    B16 "b16" 2,
    B32 "b32" 4,
    B64 "b64" 8,
    B128 "b128" 16,
    U8 "u8" 1,
    U16 "u16" 2,
    U32 "u32" 4,
    U64 "u64" 8,
    S8 "s8" 1,
    S16 "s16" 2,
    S32 "s32" 4,
    S64 "s64" 8,
    F16 "f16" 2,
    F16x2 "f16x2" 4,
    BF16 "bf16" 2,
    BF16x2 "bf16x2" 4,
    F32 "f32" 4,
    F64 "f64" 8,
    TexRef "texref" 8,
    SamplerRef "samplerref" 8,
    SurfRef "surfref" 8,
}

impl Type {
    /// Whether this is a reference to a texture, sampler or surface.
    pub fn is_opaque(self) -> bool {
        matches!(self, Type::TexRef | Type::SamplerRef | Type::SurfRef)
    }
}

/// Displays with the dot: `.u32`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}
