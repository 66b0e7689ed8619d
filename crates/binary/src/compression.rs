//! Streams that may be compressed, as packages and rotated logs are.

use std::io::{self, BufRead, Cursor, Read};

use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// Twice what the highest level of xz needs.
const XZ_MEMORY_KIB: u32 = 130 << 10;

/// Undoes gzip, xz or zstd, as the first bytes say. Anything else is passed on as it is.
pub fn decompressed<'input>(mut input: impl BufRead + 'input) -> io::Result<Box<dyn Read + 'input>> {
    let mut start = Vec::new();
    input.by_ref().take(XZ_MAGIC.len() as u64).read_to_end(&mut start)?;
    let whole = Cursor::new(start.clone()).chain(input);
    Ok(if start.starts_with(GZIP_MAGIC) {
        Box::new(flate2::bufread::MultiGzDecoder::new(whole))
    } else if start.starts_with(XZ_MAGIC) {
        Box::new(lzma_rust2::XzReader::new_mem_limit(whole, true, XZ_MEMORY_KIB))
    } else if start.starts_with(ZSTD_MAGIC) {
        Box::new(ZstdFrames { input: whole, frame: FrameDecoder::new() })
    } else {
        Box::new(whole)
    })
}

/// The library's own reader stops after one frame, and does not compare the checksum.
struct ZstdFrames<Input> {
    input: Input,
    frame: FrameDecoder,
}

impl<Input: BufRead> Read for ZstdFrames<Input> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |_: FrameDecoderError| io::Error::new(io::ErrorKind::InvalidData, "invalid zstd data");
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "wrong zstd checksum"));
            } else if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.input).map_err(damaged)?;
            }
        }
        self.frame.read(buffer)
    }
}
