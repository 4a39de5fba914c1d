//! The ELF container, which cubins share with host object files.

use object::LittleEndian as LE;
use object::elf::{EM_CUDA, FileHeader64, SHF_ALLOC, SHF_WRITE, SHT_SYMTAB, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym, SymbolTable};

use super::error::Missing;

pub(super) const MAGIC: &[u8] = b"\x7fELF";

/// The magic number, then 64 bits and little-endian.
const MAGIC_64_LE: &[u8] = b"\x7fELF\x02\x01";

const FIRST_CUDA_SECTION_TYPE: u32 = 0x7000_0000;
const CUDA_INITIALIZED_GLOBALS: u32 = 0x7000_0008;

type Header = FileHeader64<LE>;

/// An ELF file whose tables, sections, segments and names all lie within its bytes.
pub(super) struct Elf<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    pub sections: SectionTable<'a, Header>,
    pub symbols: SymbolTable<'a, Header>,
}

/// Whether this is a kind of ELF that [`Elf::parse`] reads, as far as there are bytes to tell.
pub(super) fn is_64_bit(bytes: &[u8]) -> bool {
    super::has_magic(bytes, MAGIC_64_LE)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Elf<'a>, Missing> {
        let header = Header::parse(bytes).or(Err(Missing("its header")))?;
        let sections = header
            .sections(LE, bytes)
            .or(Err(Missing("its section table")))?;
        let symbols = sections
            .symbols(LE, bytes, SHT_SYMTAB)
            .or(Err(Missing("its symbol table")))?;
        let elf = Elf {
            bytes,
            header,
            sections,
            symbols,
        };

        let is_whole = |section| elf.takes_no_room(section) || section.data(LE, bytes).is_ok();
        if !elf.sections.iter().all(is_whole) {
            return Err(Missing("all its sections"));
        }
        let segments = header
            .program_headers(LE, bytes)
            .or(Err(Missing("its segment table")))?;
        if segments
            .iter()
            .any(|segment| segment.data(LE, bytes).is_err())
        {
            return Err(Missing("all its segments"));
        }
        if !elf.names_are_in_their_tables() {
            return Err(Missing("all its names"));
        }
        Ok(elf)
    }

    pub fn is_cubin(&self) -> bool {
        self.header.e_machine(LE) == EM_CUDA
    }

    /// A relocatable cubin gives its zeroed global, shared and local memory types of their own in
    /// place of `SHT_NOBITS`: they have a size, but no bytes in the file.
    fn takes_no_room(&self, section: &SectionHeader64<LE>) -> bool {
        let kind = section.sh_type(LE).0;
        self.is_cubin()
            && kind >= FIRST_CUDA_SECTION_TYPE
            && kind != CUDA_INITIALIZED_GLOBALS
            && section.sh_flags(LE).contains(SHF_ALLOC | SHF_WRITE)
    }

    /// Compares offsets only: reading every name could take quadratic time, since names may overlap.
    fn names_are_in_their_tables(&self) -> bool {
        let size = |index| {
            self.sections
                .section(index)
                .map_or(0, |table| table.sh_size(LE))
        };
        let section_names = self
            .header
            .section_strings_index(LE, self.bytes)
            .map_or(0, size);
        let symbol_names = size(self.symbols.string_section());
        self.sections
            .iter()
            .all(|section| u64::from(section.sh_name(LE)) < section_names)
            && self
                .symbols
                .iter()
                .all(|symbol| u64::from(symbol.st_name(LE)) < symbol_names)
    }
}
