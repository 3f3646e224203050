//! Tells whether a file is still what it was.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

/// The length and CRC-32 of some bytes. It notices accidents and edits, not forgery.
#[derive(Debug, Clone, Default)]
pub struct Checksum {
    length: u64,
    hasher: crc32fast::Hasher,
}

impl Checksum {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut checksum = Self::default();
        io::copy(
            &mut io::BufReader::with_capacity(1 << 18, std::fs::File::open(path)?),
            &mut checksum,
        )?;
        Ok(checksum)
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.hasher.update(bytes);
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:08x}", self.length, self.hasher.clone().finalize())
    }
}
