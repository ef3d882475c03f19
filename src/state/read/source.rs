//! Bytes as people save them: UTF-8, or UTF-16 with a byte order mark, with log lines around the JSON.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const MAX_MIB: u64 = 512;

const ESCAPE: u8 = 0x1b;

pub fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_MIB << 20 {
        return Err(io::Error::other(format!(
            "it is larger than {MAX_MIB} MiB; give the ids of what to explain instead"
        )));
    }
    Ok(())
}

/// `input` as UTF-8 with no byte order mark. Reading fails once it passes the size limit.
pub fn decoded(mut input: impl Read) -> io::Result<impl Read> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    if start == b"PK\x03\x04" {
        return Err(io::Error::other(
            "it is a zip archive, as a saved plan is; state comes from `terraform state pull`, \
             and a log from the output of `terraform destroy`",
        ));
    }

    let input = SizeLimited {
        input: io::Cursor::new(start).chain(input),
        bytes: 0,
    };
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input))
}

struct SizeLimited<R> {
    input: R,
    bytes: u64,
}

impl<R: Read> Read for SizeLimited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.bytes += count as u64;
        check_size(self.bytes)?;
        Ok(count)
    }
}

/// Text in which JSON objects stand among other lines.
pub struct Source<R> {
    input: BufReader<R>,
    line: usize,
    offset: usize,
    blank: bool,
}

impl<R: Read> Source<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            line: 1,
            offset: 0,
            blank: true,
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// How many bytes have been read or skipped.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether only white space has been read so far.
    pub fn was_blank(&self) -> bool {
        self.blank
    }

    /// Advances to the next `{` that starts a line. Returns false at the end of the input.
    pub fn skip_to_object(&mut self) -> io::Result<bool> {
        while let Some(byte) = self.peek()? {
            self.blank &= byte.is_ascii_whitespace();
            match byte {
                b'{' => return Ok(true),
                // The last three spell a byte order mark, which follows log lines in joined files.
                b' ' | b'\t' | b'\r' | 0xef | 0xbb | 0xbf => self.advance(),
                ESCAPE => self.skip_colour()?,
                _ => self.skip_line()?,
            }
        }
        Ok(false)
    }

    pub fn skip_line(&mut self) -> io::Result<()> {
        self.line += 1;
        self.offset += self.input.skip_until(b'\n')?;
        Ok(())
    }

    fn skip_colour(&mut self) -> io::Result<()> {
        while let Some(ESCAPE | b'[' | b';' | b'0'..=b'9') = self.peek()? {
            self.advance();
        }
        if let Some(b'm' | b'K') = self.peek()? {
            self.advance();
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self) {
        self.input.consume(1);
        self.offset += 1;
    }

    #[inline]
    fn peek(&mut self) -> io::Result<Option<u8>> {
        match self.input.buffer().first() {
            Some(byte) => Ok(Some(*byte)),
            None => Ok(self.input.fill_buf()?.first().copied()),
        }
    }
}

/// One byte at a time, so that a JSON parser takes one object and no more.
impl<R: Read> Read for Source<R> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(slot), Some(byte)) = (buffer.first_mut(), self.peek()?) else {
            return Ok(0);
        };
        self.advance();
        self.line += usize::from(byte == b'\n');
        *slot = byte;
        Ok(1)
    }
}
