//! A history as it travels from a collector: a magic number, a version, then postcard's encoding.

use crate::History;

const MAGIC: &[u8; 4] = b"MTBH";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("the answer is not a history; is this a metabol collector?")]
    Foreign,
    #[error("the history has version {0}, and this metabol reads version {VERSION}")]
    Version(u32),
    #[error("the history is damaged: {0}")]
    Damaged(postcard::Error),
}

impl History {
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = [*MAGIC, VERSION.to_le_bytes()].concat();
        postcard::to_extend(self, header).expect("memory takes every write")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, WireError> {
        let rest = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let (&version, payload) = rest.ok_or(WireError::Foreign)?;
        match u32::from_le_bytes(version) {
            VERSION => postcard::from_bytes(payload).map_err(WireError::Damaged),
            other => Err(WireError::Version(other)),
        }
    }
}
