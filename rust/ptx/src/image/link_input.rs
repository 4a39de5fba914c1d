//! The linker's other inputs: host object files, and archives of them.

use object::LittleEndian as LE;
use object::archive::{MAGIC, THIN_MAGIC};
use object::pe::{AnonObjectHeaderBigobj, ImageFileHeader};
use object::read::archive::ArchiveFile;
use object::read::coff::CoffHeader;

use super::elf::{self, Elf};
use super::error::Missing;
use super::{ImageError, check_size, has_magic};

/// A COFF file has no magic number, and starts with its machine: x86-64 or ARM64.
const COFF_MACHINES: [&[u8]; 2] = [b"\x64\x86", b"\x64\xaa"];

/// What `/bigobj` writes: no machine, a marker, version 2.
const BIG_COFF_MAGIC: &[u8] = b"\0\0\xff\xff\x02\0";

/// Checks that an object file (ELF or COFF) or an archive is whole, so that the driver's linker
/// reads nothing past it.
pub fn check_link_input(bytes: &[u8]) -> Result<(), ImageError> {
    check_size(bytes)?;
    if bytes.starts_with(&THIN_MAGIC) {
        Err(ImageError::ThinArchive)
    } else if has_magic(bytes, &MAGIC) {
        check_archive(bytes).map_err(|missing| missing.of("archive", bytes))
    } else {
        check_object(bytes)
    }
}

fn check_object(bytes: &[u8]) -> Result<(), ImageError> {
    let checked = if elf::is_64_bit(bytes) {
        Elf::parse(bytes).map(drop)
    } else if COFF_MACHINES
        .iter()
        .any(|machine| bytes.starts_with(machine))
    {
        check_coff::<ImageFileHeader>(bytes)
    } else if bytes.starts_with(BIG_COFF_MAGIC) {
        check_coff::<AnonObjectHeaderBigobj>(bytes)
    } else {
        return Err(ImageError::NotAnObject);
    };
    checked.map_err(|missing| missing.of("object file", bytes))
}

fn check_coff<Header: CoffHeader>(bytes: &[u8]) -> Result<(), Missing> {
    let mut offset = 0;
    let header = Header::parse(bytes, &mut offset).or(Err(Missing("its header")))?;
    let sections = header
        .sections(bytes, offset)
        .or(Err(Missing("its section table")))?;
    for section in sections
        .iter()
        .filter(|section| section.pointer_to_raw_data.get(LE) != 0)
    {
        section
            .coff_data(bytes)
            .or(Err(Missing("all its sections")))?;
        section
            .coff_relocations(bytes)
            .or(Err(Missing("all its relocations")))?;
    }
    if let start @ 1.. = u64::from(header.pointer_to_symbol_table()) {
        // The names follow the symbols, and start with their own size.
        let symbols =
            u64::from(header.number_of_symbols()) * size_of::<Header::SymbolBytes>() as u64;
        let size = super::slice_at(bytes, start + symbols, 4).and_then(<[u8]>::first_chunk);
        size.and_then(|&size| {
            super::slice_at(bytes, start + symbols, u32::from_le_bytes(size).into())
        })
        .ok_or(Missing("its symbol table"))?;
    }
    Ok(())
}

fn check_archive(bytes: &[u8]) -> Result<(), Missing> {
    const MEMBERS: Missing = Missing("all its members");
    let archive = ArchiveFile::parse(bytes).or(Err(Missing("its index")))?;
    for member in archive.members() {
        let data = member
            .and_then(|member| member.data(bytes))
            .or(Err(MEMBERS))?;
        // The linker passes over members of other kinds, such as a DLL's imports.
        if let Err(ImageError::CutOff { .. }) = check_object(data) {
            return Err(MEMBERS);
        }
    }
    // Only the index shows a cut that falls between two members.
    for symbol in archive
        .symbols()
        .or(Err(Missing("its index")))?
        .into_iter()
        .flatten()
    {
        let offset = symbol.or(Err(Missing("its index")))?.offset();
        if offset.0 >= bytes.len() as u64 {
            return Err(MEMBERS);
        }
    }
    Ok(())
}
