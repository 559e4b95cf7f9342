//! The evidence folder, where others may have planted anything.

use core::mem::MaybeUninit;

use metabol_abi::live::DEVICE_PREFIX;

use crate::cpu::PAGE;
use crate::failure::Failure;
use crate::os::file::{self, File};
use crate::os::{Errno, process};
use crate::text::Text;

pub struct Folder {
    handle: File,
    pub user: u32,
}

impl Folder {
    /// Creates the folder if need be. Anybody can take the name of the default one, so that one
    /// must prove to be the user's own.
    pub fn open(path: &Text, is_default: bool) -> Result<Folder, Failure> {
        let flags = if is_default { file::FOLDER | file::NO_FOLLOW } else { file::FOLDER };
        let mut handle = File::open(None, path, flags);
        if matches!(handle, Err(Errno::MISSING)) {
            make_with_parents(path, if is_default { 0o700 } else { 0o777 });
            handle = File::open(None, path, flags);
        }
        let handle = handle.map_err(Failure::of(c"cannot open or create the folder"))?;
        let user = process::user();
        if is_default
            && !handle
                .status(&mut MaybeUninit::uninit())
                .is_ok_and(|status| status.owner == user && status.mode & 0o022 == 0)
        {
            return Err(Failure::new(c"other users can write to the folder"));
        }
        Ok(Folder { handle, user })
    }

    /// Opens a regular file that is the user's own and has no other name. Returns its size too.
    #[inline(never)]
    pub fn open_file(&self, name: &Text, flags: usize) -> Result<(File, u64), Failure> {
        let file = File::open(Some(&self.handle), name, flags | file::READ_WRITE | file::NO_FOLLOW)
            .map_err(Failure::of(c"cannot open a file"))?;
        match file.status(&mut MaybeUninit::uninit()) {
            Ok(status)
                if file::is_regular(status) && status.owner == self.user && status.links == 1 =>
            {
                // The umask may have shut the next run out.
                if status.mode & 0o600 != 0o600 {
                    file.set_mode(status.mode | 0o600);
                }
                Ok((file, status.size))
            }
            _ => Err(Failure::foreign()),
        }
    }

    /// The random id of those who share `writer_tag`. Of racing creators, the first to append wins.
    pub fn device(&self, writer_tag: u32) -> u64 {
        let mut name = Text::new();
        let mut device = process::random();
        name.bytes(DEVICE_PREFIX.as_bytes()).decimal(writer_tag);
        if let Ok((file, size)) = self.open_file(&name, file::CREATE | file::APPEND) {
            if size == 0 && file::size_limit() >= PAGE as u64 {
                _ = file.write(&device.to_ne_bytes());
            }
            file.read_first_word(&mut device);
        }
        device
    }
}

fn make_with_parents(path: &Text, mode: usize) {
    let mut parent = Text::new();
    for &byte in path.as_bytes() {
        if parent.byte(byte).as_bytes().len() == path.as_bytes().len() || byte == b'/' {
            file::make_folder(&parent, mode);
        }
    }
}
