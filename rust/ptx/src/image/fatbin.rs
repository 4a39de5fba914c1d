//! Fatbins: a header, then entries that each hold a cubin or PTX for one target.
//!
//! NVIDIA doesn't document the layout. `tests/fixtures` holds the output of CUDA 12 and 13 that it
//! was found in.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use ruzstd::decoding::FrameDecoder;

use super::elf::Elf;
use super::error::Missing;
use super::{Code, Contents, Format, ImageError, cubin, slice_at, text};
use crate::{Capability, Isa, Signature, Target, Variant};

pub(super) const MAGIC: &[u8] = &0xBA55_ED50_u32.to_le_bytes();

/// How much is decompressed to list kernels. A fatbin with more still loads, with its kernels unread.
const MAX_EXPANDED_BYTES: u64 = 256 << 20;

/// A little-endian number in a header.
#[derive(Clone, Copy)]
struct Field {
    offset: usize,
    size: usize,
}

const fn field(offset: usize, size: usize) -> Field {
    Field { offset, size }
}

impl Field {
    fn of<const N: usize>(self, header: &[u8; N]) -> u64 {
        let bytes = &header[self.offset..][..self.size];
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

const FILE_HEADER_BYTES: usize = 16;
const ENTRIES_OFFSET: Field = field(6, 2);
const ENTRIES_SIZE: Field = field(8, 8);

/// The fixed part of an entry's header. The offsets in it count from the entry's start.
const ENTRY_HEADER_BYTES: usize = 64;
const KIND: Field = field(0, 2);
const PAYLOAD_OFFSET: Field = field(4, 4);
const PAYLOAD_SIZE: Field = field(8, 8);
const COMPRESSED_SIZE: Field = field(16, 4);
const OPTIONS_OFFSET: Field = field(20, 4);
const ISA_MINOR: Field = field(24, 2);
const ISA_MAJOR: Field = field(26, 2);
const CLASS: Field = field(28, 4);
const NAME_OFFSET: Field = field(32, 4);
const NAME_SIZE: Field = field(36, 4);
const FLAGS: Field = field(40, 8);
const EXPANDED_SIZE: Field = field(56, 8);

const KIND_PTX: u64 = 1;
const KIND_CUBIN: u64 = 2;

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_ARCHITECTURE: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

pub(super) fn read(bytes: &[u8]) -> Result<Contents, ImageError> {
    contents(bytes).map_err(|missing| missing.of("fatbin", bytes))
}

fn contents(bytes: &[u8]) -> Result<Contents, Missing> {
    let (mut codes, mut seen) = (Vec::new(), HashSet::new());
    let mut kernels = Some(Kernels::default());
    let mut allowance = MAX_EXPANDED_BYTES;
    for (code, entry) in entries(bytes)? {
        if seen.insert(code) {
            codes.push(code);
        }
        let found = match entry.expand(&mut allowance) {
            Some(payload) => kernels_in(&payload, code.format)?,
            None => None,
        };
        kernels = kernels
            .zip(found)
            .and_then(|(all, found)| all.merge(found, code.format));
    }
    let kernels = kernels
        .filter(|_| !codes.is_empty())
        .map(|kernels| kernels.list);
    Ok(Contents { codes, kernels })
}

/// The text of the PTX entry that suits the device best.
pub(super) fn ptx_for(bytes: &[u8], device: Capability) -> Option<String> {
    let mut entries = entries(bytes).ok()?;
    entries.retain(|(code, _)| code.format == Format::Ptx);
    let targets: Vec<Target> = entries.iter().map(|(code, _)| code.target).collect();
    let best = Target::best_for_ptx(&targets, device)?;
    let (_, entry) = entries.iter().find(|(code, _)| code.target == best)?;
    let mut allowance = MAX_EXPANDED_BYTES;
    text::decode(&entry.expand(&mut allowance)?).ok()
}

/// The entries that a driver can run. The others are checked too.
fn entries(bytes: &[u8]) -> Result<Vec<(Code, Entry<'_>)>, Missing> {
    const ENTRIES: Missing = Missing("all its entries");
    let header: &[u8; FILE_HEADER_BYTES] = bytes.first_chunk().ok_or(Missing("its header"))?;
    let mut rest =
        slice_at(bytes, ENTRIES_OFFSET.of(header), ENTRIES_SIZE.of(header)).ok_or(ENTRIES)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry = Entry::take(&mut rest).ok_or(ENTRIES)?;
        entries.extend(entry.code().map(|code| (code, entry)));
    }
    Ok(entries)
}

fn kernels_in(payload: &[u8], format: Format) -> Result<Option<Vec<Signature>>, Missing> {
    Ok(if format == Format::Ptx {
        text::decode(payload)
            .ok()
            .as_deref()
            .and_then(text::kernels)
    } else if payload.starts_with(super::elf::MAGIC) {
        cubin::kernels(&Elf::parse(payload).or(Err(Missing("the whole of each cubin")))?)
    } else {
        // Perhaps compressed in a way that only a newer driver knows.
        None
    })
}

struct Entry<'a> {
    header: &'a [u8; ENTRY_HEADER_BYTES],
    payload: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Takes the next entry off `rest`, if all that its header points to is within it.
    fn take(rest: &mut &'a [u8]) -> Option<Entry<'a>> {
        let whole_header = slice_at(rest, 0, PAYLOAD_OFFSET.of(rest.first_chunk::<8>()?))?;
        let header = whole_header.first_chunk()?;
        let payload = slice_at(rest, PAYLOAD_OFFSET.of(header), PAYLOAD_SIZE.of(header))?;
        slice_at(payload, 0, COMPRESSED_SIZE.of(header))?;
        slice_at(rest, NAME_OFFSET.of(header), NAME_SIZE.of(header))?;
        if let offset @ 1.. = OPTIONS_OFFSET.of(header) {
            let options: &[u8; 8] = slice_at(rest, offset, 8)?.first_chunk()?;
            slice_at(rest, field(0, 4).of(options), field(4, 4).of(options))?;
        }
        *rest = &rest[whole_header.len() + payload.len()..];
        Some(Entry { header, payload })
    }

    fn has(&self, flag: u64) -> bool {
        FLAGS.of(self.header) & flag != 0
    }

    /// None for what a driver doesn't run, such as link-time IR.
    fn code(&self) -> Option<Code> {
        let narrow = |field: Field| field.of(self.header) as u32;
        let (format, isa) = match KIND.of(self.header) {
            KIND_PTX => (
                Format::Ptx,
                Some(Isa::new(narrow(ISA_MAJOR), narrow(ISA_MINOR))),
            ),
            KIND_CUBIN => (Format::Cubin, None),
            _ => return None,
        };
        let variant = match (self.has(FLAG_ARCHITECTURE), self.has(FLAG_FAMILY)) {
            (true, _) => Variant::Architecture,
            (false, true) => Variant::Family,
            (false, false) => Variant::Plain,
        };
        let target = Target {
            capability: Capability::from_class(narrow(CLASS)),
            variant,
        };
        Some(Code {
            format,
            target,
            isa,
        })
    }

    /// The payload, decompressed out of `allowance`. A failure spends it all, since a stream that
    /// understates its size costs more than it is charged.
    fn expand(&self, allowance: &mut u64) -> Option<Cow<'a, [u8]>> {
        if !self.has(FLAG_LZ4 | FLAG_ZSTD) {
            return Some(Cow::Borrowed(self.payload));
        }
        let size = EXPANDED_SIZE.of(self.header);
        let left = std::mem::take(allowance)
            .checked_sub(size)
            .filter(|&left| left > 0)?;
        let input = slice_at(self.payload, 0, COMPRESSED_SIZE.of(self.header))?;
        let mut output = vec![0; size.try_into().ok()?];
        let written = if self.has(FLAG_ZSTD) {
            FrameDecoder::new().decode_all(input, &mut output).ok()?
        } else {
            lz4_flex::block::decompress_into(input, &mut output).ok()?
        };
        output.truncate(written);
        *allowance = left;
        Some(Cow::Owned(output))
    }
}

/// The kernels of several entries, each once, in the order first met.
#[derive(Default)]
struct Kernels {
    list: Vec<Signature>,
    index_by_name: BTreeMap<String, usize>,
}

impl Kernels {
    /// PTX's signatures win, for they have types. None if entries disagree about a kernel's sizes,
    /// because only the driver knows which entry it will choose.
    fn merge(mut self, found: Vec<Signature>, format: Format) -> Option<Kernels> {
        for kernel in found {
            let Some(&index) = self.index_by_name.get(&kernel.name) else {
                self.index_by_name
                    .insert(kernel.name.clone(), self.list.len());
                self.list.push(kernel);
                continue;
            };
            let sizes = kernel.parameters.iter().map(|parameter| parameter.size);
            if !sizes.eq(self.list[index]
                .parameters
                .iter()
                .map(|parameter| parameter.size))
            {
                return None;
            }
            if format == Format::Ptx {
                self.list[index] = kernel;
            }
        }
        Some(self)
    }
}
