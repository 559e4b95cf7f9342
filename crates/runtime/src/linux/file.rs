//! Files and folders.

use core::mem::MaybeUninit;

use super::{Errno, call};
use crate::cpu::linux::*;
use crate::text::Text;

pub const READ_WRITE: usize = 2;
pub const CREATE: usize = 0o100;
pub const EXCLUSIVE: usize = 0o200;
pub const APPEND: usize = 0o2000;
pub const NO_FOLLOW: usize = O_NOFOLLOW;
/// Opens a folder only to name files in it, which needs no right to list it.
pub const FOLDER: usize = O_DIRECTORY | 0o10_000_000;
/// `O_NOCTTY`, `O_NONBLOCK` and `O_CLOEXEC`.
const ALWAYS: usize = 0o400 | 0o4000 | 0o2_000_000;

const WORKING_FOLDER: usize = -100_isize as usize;

/// An open descriptor.
pub struct File(pub(super) usize);

impl File {
    /// A relative path starts from `folder`, or else from the working folder.
    pub fn open(folder: Option<&File>, path: &Text, flags: usize) -> Result<File, Errno> {
        let folder = folder.map_or(WORKING_FOLDER, |folder| folder.0);
        // SAFETY: a text ends in a zero byte.
        unsafe { call(OPENAT, [folder, path.address(), flags | ALWAYS, 0o644]) }.map(File)
    }

    pub fn status<'a>(&self, status: &'a mut MaybeUninit<Status>) -> Result<&'a Status, Errno> {
        const EMPTY_PATH: usize = 0x1000;
        let arguments = [self.0, c"".as_ptr() as usize, status.as_mut_ptr() as usize, EMPTY_PATH];
        // SAFETY: the kernel fills the status when it succeeds.
        unsafe { call(FSTATAT, arguments).map(|_| status.assume_init_ref()) }
    }

    pub fn set_mode(&self, mode: u32) {
        // SAFETY: it touches no memory.
        _ = unsafe { call(FCHMOD, [self.0, mode as usize]) };
    }

    /// Turns off copying on write, with which Btrfs needs space for each write and a full disk
    /// becomes `SIGBUS`. It works on empty files only, and other file systems refuse it.
    pub fn prepare_for_mapping(&self) {
        const SET_FLAGS: usize = 0x4008_6602;
        let no_copy_on_write: u64 = 0x80_0000;
        // SAFETY: the kernel reads one integer.
        _ = unsafe { call(IOCTL, [self.0, SET_FLAGS, &raw const no_copy_on_write as usize]) };
    }

    pub fn set_size(&self, size: u64) -> Result<(), Errno> {
        // SAFETY: it touches no memory.
        unsafe { call(FTRUNCATE, [self.0, size as usize]) }.map(drop)
    }

    pub fn reserve(&self, size: usize) -> Result<(), Errno> {
        // SAFETY: it touches no memory.
        unsafe { call(FALLOCATE, [self.0, 0, 0, size]) }.map(drop)
    }

    /// The lock lasts as long as any mapping made through this descriptor.
    pub fn try_lock_shared(&self) {
        const SHARED_WITHOUT_WAIT: usize = 1 | 4;
        // SAFETY: it touches no memory.
        _ = unsafe { call(FLOCK, [self.0, SHARED_WITHOUT_WAIT]) };
    }

    /// Leaves `word` alone if the file cannot be read.
    pub fn read_first_word(&self, word: &mut u64) {
        // SAFETY: the kernel writes at most the eight bytes.
        _ = unsafe { call(READ_AT, [self.0, &raw mut *word as usize, 8, 0]) };
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Errno> {
        write(self.0, bytes)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        _ = unsafe { call(CLOSE, [self.0]) };
    }
}

pub fn print_error(message: &[u8]) {
    _ = write(2, message);
}

fn write(descriptor: usize, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: the kernel only reads the slice.
        let written = unsafe { call(WRITE, [descriptor, bytes.as_ptr() as usize, bytes.len()]) }?;
        bytes = bytes.get(written..).filter(|_| written > 0).ok_or(Errno::NONE)?;
    }
    Ok(())
}

/// Whether `path` names anything but a regular file, such as a device or a symbolic link.
pub fn is_special(path: &Text) -> bool {
    const NO_FOLLOW: usize = 0x100;
    let mut status = MaybeUninit::<Status>::uninit();
    let arguments = [WORKING_FOLDER, path.address(), status.as_mut_ptr() as usize, NO_FOLLOW];
    // SAFETY: a text ends in a zero byte, and the kernel fills the status when it succeeds.
    unsafe { call(FSTATAT, arguments).is_ok() && !is_regular(status.assume_init_ref()) }
}

pub fn is_regular(status: &Status) -> bool {
    status.mode & 0o170_000 == 0o100_000
}

pub fn rename(from: &Text, to: &Text) -> Result<(), Errno> {
    let arguments = [WORKING_FOLDER, from.address(), WORKING_FOLDER, to.address()];
    // SAFETY: a text ends in a zero byte.
    unsafe { call(RENAMEAT, arguments) }.map(drop)
}

pub fn remove(path: &Text) {
    // SAFETY: a text ends in a zero byte.
    _ = unsafe { call(UNLINKAT, [WORKING_FOLDER, path.address(), 0]) };
}

pub fn push_working_folder(path: &mut Text) -> Result<(), Errno> {
    let mut buffer = MaybeUninit::<[u8; 4096]>::uninit();
    // SAFETY: the kernel writes a C string that fits when it succeeds.
    unsafe {
        call(GETCWD, [buffer.as_mut_ptr() as usize, size_of_val(&buffer)])?;
        path.c_string(buffer.as_ptr().cast());
    }
    Ok(())
}

/// The owner may use the new folder whatever the umask says.
pub fn make_folder(path: &Text, mode: usize) {
    let mut status = MaybeUninit::<Status>::uninit();
    let path = path.address();
    // SAFETY: a text ends in a zero byte, and the kernel fills the status when it succeeds.
    unsafe {
        if call(MKDIRAT, [WORKING_FOLDER, path, mode]).is_ok()
            && call(FSTATAT, [WORKING_FOLDER, path, status.as_mut_ptr() as usize, 0]).is_ok()
            && let mode = status.assume_init_ref().mode as usize
            && mode & 0o700 != 0o700
        {
            _ = call(FCHMODAT, [WORKING_FOLDER, path, mode | 0o700]);
        }
    }
}

/// Writing past this size raises `SIGXFSZ`.
pub fn size_limit() -> u64 {
    const FILE_SIZE: usize = 1;
    let mut soft_and_hard = [0_u64; 2];
    // SAFETY: the kernel writes the two words.
    _ = unsafe { call(GETRLIMIT, [FILE_SIZE, &raw mut soft_and_hard as usize]) };
    soft_and_hard[0]
}
