//! The hash behind build ids and checksums. It is a few instructions long, as every program
//! carries it, and it guards against accidents only.

/// Each step is a bijection of the state, so a change within one word always shows.
#[inline]
pub fn hash(bytes: &[u8]) -> u64 {
    let step = |state: u64, word: u64| {
        let state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 32)
    };
    let (words, tail) = bytes.as_chunks();
    let start = step(1, bytes.len() as u64);
    let state = words.iter().fold(start, |state, word| step(state, u64::from_le_bytes(*word)));
    step(state, tail.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

/// Names a linked binary: the first eight bytes of its GNU build id, padded with zeros, then the
/// hash of its unit section's bytes.
#[inline]
pub fn build_id(gnu_build_id: &[u8], unit_table: &[u8]) -> [u8; 16] {
    let head = gnu_build_id.iter().take(8).rfold(0, |word, &byte| word << 8 | u128::from(byte));
    (head | u128::from(hash(unit_table)) << 64).to_le_bytes()
}

#[test]
fn a_build_id_pads_or_cuts_the_linkers_and_follows_the_table() {
    assert_eq!(build_id(&[1, 2], b"")[..8], [1, 2, 0, 0, 0, 0, 0, 0]);
    assert_eq!(build_id(b"0123456789", b"")[..8], *b"01234567");
    assert_ne!(build_id(&[], &[0; 24]), build_id(&[], &[0; 48]));
    assert_ne!(build_id(&[], b"12345678a"), build_id(&[], b"12345678b"));
}
