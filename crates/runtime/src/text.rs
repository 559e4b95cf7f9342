//! Paths and messages, built in place.

use core::mem::MaybeUninit;

const CAPACITY: usize = 4096;

/// Once anything is pushed, a zero byte follows it. What does not fit is dropped, and a text that
/// has lost something is too long for the system to take as a path.
#[repr(C)]
pub struct Text {
    length: usize,
    bytes: [MaybeUninit<u8>; CAPACITY + 1],
}

impl Text {
    #[inline(always)]
    pub const fn new() -> Text {
        Text { length: 0, bytes: [const { MaybeUninit::uninit() }; CAPACITY + 1] }
    }

    pub fn clear(&mut self) -> &mut Text {
        self.length = 0;
        self.bytes[0].write(0);
        self
    }

    pub fn address(&self) -> usize {
        self.bytes.as_ptr() as usize
    }

    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the first `length` bytes have been written.
        unsafe { core::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.length) }
    }

    #[inline(never)]
    pub fn byte(&mut self, byte: u8) -> &mut Text {
        if let Some([last, end, ..]) = self.bytes.get_mut(self.length..) {
            last.write(byte);
            end.write(0);
            self.length += 1;
        }
        self
    }

    #[inline(never)]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Text {
        bytes.iter().fold(self, |text, &byte| text.byte(byte))
    }

    /// # Safety
    /// The string must end in a zero byte.
    pub unsafe fn c_string(&mut self, mut string: *const u8) -> &mut Text {
        // SAFETY: the walk stops at the zero byte.
        unsafe {
            while *string != 0 {
                self.byte(*string);
                string = string.add(1);
            }
        }
        self
    }

    #[inline(never)]
    pub fn decimal(&mut self, number: u32) -> &mut Text {
        if number >= 10 {
            self.decimal(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8)
    }

    pub fn hexadecimal(&mut self, bytes: &[u8]) -> &mut Text {
        let digit = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
        bytes.iter().fold(self, |text, byte| text.byte(digit(byte >> 4)).byte(digit(byte & 15)))
    }
}
