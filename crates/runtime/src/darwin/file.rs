//! Files and folders.

use core::mem::MaybeUninit;

use super::{Errno, call};
use crate::text::Text;

pub const READ_WRITE: usize = 2;
pub const APPEND: usize = 8;
pub const NO_FOLLOW: usize = 0x100;
pub const CREATE: usize = 0x200;
pub const EXCLUSIVE: usize = 0x800;
pub const FOLDER: usize = 0x10_0000;
/// `O_NONBLOCK`, `O_NOCTTY` and `O_CLOEXEC`.
const ALWAYS: usize = 4 | 0x2_0000 | 0x100_0000;

const WORKING_FOLDER: i32 = -2;

/// `struct stat`, with 64-bit inodes.
#[repr(C)]
pub struct Status {
    _device: i32,
    pub mode: u16,
    pub links: u16,
    _inode: u64,
    pub owner: u32,
    _group_and_special: [u32; 2],
    _times: [u64; 8],
    pub size: u64,
    _rest: [u64; 5],
}

/// `fstore_t`.
#[repr(C)]
struct Allocation {
    flags: u32,
    position_mode: i32,
    offset: u64,
    length: u64,
    allocated: u64,
}

unsafe extern "C" {
    fn openat(folder: i32, path: usize, flags: i32, ...) -> i32;
    #[cfg_attr(not(aarch64), link_name = "fstat$INODE64")]
    safe fn fstat(file: i32, status: &mut MaybeUninit<Status>) -> i32;
    #[cfg_attr(not(aarch64), link_name = "lstat$INODE64")]
    fn lstat(path: usize, status: &mut MaybeUninit<Status>) -> i32;
    safe fn fchmod(file: i32, mode: u16) -> i32;
    fn fcntl(file: i32, command: i32, ...) -> i32;
    safe fn ftruncate(file: i32, size: u64) -> i32;
    fn pread(file: i32, buffer: *mut u64, size: usize, offset: u64) -> isize;
    #[link_name = "write"]
    fn write_some(file: i32, bytes: *const u8, size: usize) -> isize;
    fn close(file: i32) -> i32;
    #[link_name = "rename"]
    fn rename_path(from: usize, to: usize) -> i32;
    fn unlink(path: usize) -> i32;
    fn getcwd(buffer: *mut u8, size: usize) -> *const u8;
    fn mkdir(path: usize, mode: u16) -> i32;
    fn chmod(path: usize, mode: u16) -> i32;
    safe fn getrlimit(resource: i32, soft_and_hard: &mut [u64; 2]) -> i32;
}

/// An open descriptor.
pub struct File(pub(super) i32);

impl File {
    /// A relative path starts from `folder`, or else from the working folder.
    pub fn open(folder: Option<&File>, path: &Text, flags: usize) -> Result<File, Errno> {
        let folder = folder.map_or(WORKING_FOLDER, |folder| folder.0);
        // SAFETY: a text ends in a zero byte.
        call(|| unsafe { openat(folder, path.address(), (flags | ALWAYS) as i32, 0o644) }).map(File)
    }

    pub fn status<'a>(&self, status: &'a mut MaybeUninit<Status>) -> Result<&'a Status, Errno> {
        call(|| fstat(self.0, status))?;
        // SAFETY: the call has filled it.
        Ok(unsafe { status.assume_init_ref() })
    }

    pub fn set_mode(&self, mode: u16) {
        _ = call(|| fchmod(self.0, mode));
    }

    /// Under an app's stricter data protection, the mapped pages would fault once the device locks.
    pub fn prepare_for_mapping(&self) {
        const SET_PROTECTION_CLASS: i32 = 64;
        const UNTIL_FIRST_UNLOCK: i32 = 3;
        // SAFETY: it touches no memory.
        _ = call(|| unsafe { fcntl(self.0, SET_PROTECTION_CLASS, UNTIL_FIRST_UNLOCK) });
    }

    /// Reserves the space too. Each request adds to the last, so only a new file may ask.
    pub fn set_size(&self, length: u64) -> Result<(), Errno> {
        const PREALLOCATE: i32 = 42;
        const ALL_OR_NOTHING: u32 = 4;
        const FROM_END: i32 = 3;
        let (flags, position_mode) = (ALL_OR_NOTHING, FROM_END);
        let mut request = Allocation { flags, position_mode, offset: 0, length, allocated: 0 };
        // SAFETY: the command takes such a request.
        match call(|| unsafe { fcntl(self.0, PREALLOCATE, &raw mut request) }) {
            Err(errno) if errno.is_lack_of_space() => Err(errno),
            _ => call(|| ftruncate(self.0, length)).map(drop),
        }
    }

    /// The space came with the size.
    pub fn reserve(&self, _size: usize) -> Result<(), Errno> {
        Ok(())
    }

    /// Takes no lock: iOS kills an app that is suspended with one in a shared container.
    pub fn try_lock_shared(&self) {}

    /// Leaves `word` alone if the file cannot be read.
    pub fn read_first_word(&self, word: &mut u64) {
        // SAFETY: it writes at most the eight bytes.
        _ = call(|| unsafe { pread(self.0, word, 8, 0) });
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Errno> {
        write(self.0, bytes)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        _ = call(|| unsafe { close(self.0) });
    }
}

pub fn print_error(message: &[u8]) {
    _ = write(2, message);
}

fn write(descriptor: i32, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: it only reads the slice.
        let written = call(|| unsafe { write_some(descriptor, bytes.as_ptr(), bytes.len()) })?;
        bytes = bytes.get(written as usize..).filter(|_| written > 0).ok_or(Errno::NONE)?;
    }
    Ok(())
}

/// Whether `path` names anything but a regular file, such as a device or a symbolic link.
pub fn is_special(path: &Text) -> bool {
    link_status(path).is_some_and(|status| !is_regular(&status))
}

pub fn is_regular(status: &Status) -> bool {
    status.mode & 0o170_000 == 0o100_000
}

fn link_status(path: &Text) -> Option<Status> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: a text ends in a zero byte, and the call fills the status when it succeeds.
    unsafe { call(|| lstat(path.address(), &mut status)).ok().map(|_| status.assume_init()) }
}

pub fn rename(from: &Text, to: &Text) -> Result<(), Errno> {
    // SAFETY: a text ends in a zero byte.
    call(|| unsafe { rename_path(from.address(), to.address()) }).map(drop)
}

pub fn remove(path: &Text) {
    // SAFETY: a text ends in a zero byte.
    _ = call(|| unsafe { unlink(path.address()) });
}

pub fn push_working_folder(path: &mut Text) -> Result<(), Errno> {
    let mut buffer = MaybeUninit::<[u8; 1024]>::uninit();
    let (start, size) = (buffer.as_mut_ptr().cast(), size_of_val(&buffer));
    // SAFETY: the call writes a C string that fits when it succeeds.
    unsafe {
        call(|| -i32::from(getcwd(start, size).is_null()))?;
        path.c_string(start);
    }
    Ok(())
}

/// The owner may use the new folder whatever the umask says.
pub fn make_folder(path: &Text, mode: usize) {
    // SAFETY: a text ends in a zero byte.
    unsafe {
        if call(|| mkdir(path.address(), mode as u16)).is_ok()
            && let Some(status) = link_status(path).filter(|it| it.mode & 0o700 != 0o700)
        {
            _ = call(|| chmod(path.address(), status.mode | 0o700));
        }
    }
}

/// Writing past this size raises `SIGXFSZ`.
pub fn size_limit() -> u64 {
    const FILE_SIZE: i32 = 1;
    let mut soft_and_hard = [0; 2];
    _ = call(|| getrlimit(FILE_SIZE, &mut soft_and_hard));
    soft_and_hard[0]
}
