//! A parsed file, with its diagnostics and the places in it.

use std::ffi::{CString, NulError, OsString};
use std::marker::PhantomData;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use clang_sys::*;

use crate::{Clang, Cursor, bytes, text};

pub struct Unit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("a path or flag holds a zero byte")]
    ZeroByte(#[from] NulError),
    #[error("libclang cannot read it with its flags (code {0})")]
    Failed(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File<'u>(CXFile, PhantomData<&'u Unit>);

/// A place in the token stream, which may lie within a macro's expansion.
#[derive(Clone, Copy)]
pub struct Location<'u>(pub(crate) CXSourceLocation, pub(crate) PhantomData<&'u Unit>);

/// A place in a file's bytes. `#line` has no effect on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'u> {
    pub file: File<'u>,
    pub offset: u32,
    pub line: u32,
    pub column: u32,
}

pub struct Diagnostic<'u> {
    pub is_error: bool,
    pub message: String,
    /// Such as `-Wunused-function`, or empty.
    pub option: String,
    pub location: Location<'u>,
}

type Resolver = unsafe fn(CXSourceLocation, *mut CXFile, *mut u32, *mut u32, *mut u32);

impl Clang {
    /// `replaced` gives text to read in place of what some files hold.
    pub fn parse(
        &self,
        source: &Path,
        flags: &[String],
        replaced: &[(&Path, &[u8])],
    ) -> Result<Unit, ParseError> {
        set_library(Some(self.0.clone()));
        let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes());
        let source = c_path(source)?;
        let flags =
            flags.iter().map(|flag| CString::new(&**flag)).collect::<Result<Vec<_>, _>>()?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let names = replaced.iter().map(|(path, _)| c_path(path)).collect::<Result<Vec<_>, _>>()?;
        let unsaved = names.iter().zip(replaced).map(|(name, (_, text))| CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        });
        let mut unsaved: Vec<_> = unsaved.collect();
        // SAFETY: every pointer outlives the call, and libclang copies what it keeps.
        unsafe {
            let mut unit = Unit { index: clang_createIndex(0, 0), raw: null_mut() };
            let code = clang_parseTranslationUnit2(
                unit.index,
                source.as_ptr(),
                flags.as_ptr(),
                flags.len() as _,
                unsaved.as_mut_ptr(),
                unsaved.len() as _,
                CXTranslationUnit_DetailedPreprocessingRecord,
                &mut unit.raw,
            );
            if code == CXError_Success { Ok(unit) } else { Err(ParseError::Failed(code)) }
        }
    }
}

impl Unit {
    pub fn cursor(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive.
        Cursor::new(unsafe { clang_getTranslationUnitCursor(self.raw) })
    }

    /// Warnings and errors, without their notes.
    pub fn diagnostics(&self) -> Vec<Diagnostic<'_>> {
        // SAFETY: indices are below the count, and each diagnostic is read before it is freed.
        unsafe {
            let read = |index| {
                let raw = clang_getDiagnostic(self.raw, index);
                let severity = clang_getDiagnosticSeverity(raw);
                let diagnostic = (severity >= CXDiagnostic_Warning).then(|| Diagnostic {
                    is_error: severity >= CXDiagnostic_Error,
                    message: text(clang_getDiagnosticSpelling(raw)),
                    option: text(clang_getDiagnosticOption(raw, null_mut())),
                    location: Location(clang_getDiagnosticLocation(raw), PhantomData),
                });
                clang_disposeDiagnostic(raw);
                diagnostic
            };
            (0..clang_getNumDiagnostics(self.raw)).filter_map(read).collect()
        }
    }

    /// The parsed file and all that it includes, each with whether it is a system header.
    pub fn files(&self) -> Vec<(File<'_>, bool)> {
        extern "C" fn add(file: CXFile, _: *mut CXSourceLocation, _: u32, files: CXClientData) {
            // SAFETY: `files` is the vector below, which nothing else borrows meanwhile.
            unsafe { &mut *files.cast::<Vec<CXFile>>() }.push(file);
        }
        let mut files: Vec<CXFile> = Vec::new();
        // SAFETY: the unit is alive, and the files are its own.
        unsafe {
            clang_getInclusions(self.raw, add, (&raw mut files).cast());
            files.sort();
            files.dedup();
            let describe = |file| {
                let start = Location(clang_getLocationForOffset(self.raw, file, 0), PhantomData);
                (File(file, PhantomData), start.is_in_system_header())
            };
            files.into_iter().map(describe).collect()
        }
    }

    /// The start and end of each branch that the preprocessor left out.
    pub fn skipped(&self) -> Vec<[Location<'_>; 2]> {
        // SAFETY: the list holds `count` ranges, which are copied before it is freed.
        unsafe {
            let list = clang_getAllSkippedRanges(self.raw);
            let ranges = (0..(*list).count as usize).map(|at| ends(*(*list).ranges.add(at)));
            let ranges = ranges.collect();
            clang_disposeSourceRangeList(list);
            ranges
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: no handle outlives the unit. A null unit is allowed.
        unsafe {
            clang_disposeTranslationUnit(self.raw);
            clang_disposeIndex(self.index);
        }
    }
}

impl File<'_> {
    /// As the compiler found it, so it may hold `..` and links.
    pub fn path(self) -> PathBuf {
        // SAFETY: the file's unit is alive.
        OsString::from_vec(bytes(unsafe { clang_getFileName(self.0) })).into()
    }
}

impl<'u> Location<'u> {
    /// Within a macro, where the outermost macro is named.
    pub fn expansion(self) -> Option<Position<'u>> {
        self.resolve(clang_getExpansionLocation)
    }

    /// Within a macro's argument, where that is written. Otherwise as [`Self::expansion`].
    pub fn written(self) -> Option<Position<'u>> {
        self.resolve(clang_getFileLocation)
    }

    pub fn is_in_system_header(self) -> bool {
        // SAFETY: the location's unit is alive.
        unsafe { clang_Location_isInSystemHeader(self.0) != 0 }
    }

    fn resolve(self, resolver: Resolver) -> Option<Position<'u>> {
        let (mut file, mut line, mut column, mut offset) = (null_mut(), 0, 0, 0);
        // SAFETY: the location's unit is alive, and the outputs are locals.
        unsafe { resolver(self.0, &mut file, &mut line, &mut column, &mut offset) };
        (!file.is_null()).then_some(Position {
            file: File(file, PhantomData),
            offset,
            line,
            column,
        })
    }
}

pub(crate) fn ends<'u>(range: CXSourceRange) -> [Location<'u>; 2] {
    // SAFETY: these only take the range apart.
    unsafe { [clang_getRangeStart(range), clang_getRangeEnd(range)] }
        .map(|end| Location(end, PhantomData))
}
