//! The sizes that the linker gave a binary's functions.

use metabol_map::SymbolHash;
use object::{Object, ObjectSymbol, SymbolKind};

use crate::{Image, MapBytes, map_file};

impl Image {
    /// Sorted. Empty if the binary is stripped, or its format records no sizes.
    pub fn function_sizes(&self) -> Vec<(SymbolHash, u32)> {
        if let MapBytes::Bundled { function_sizes, .. } = &self.map {
            return function_sizes.clone();
        }
        let Ok(bytes) = map_file(&self.path) else { return Vec::new() };
        let Ok(file) = object::File::parse(&*bytes) else { return Vec::new() };
        let functions =
            file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
        let size = |symbol: object::Symbol| {
            let name = symbol.name_bytes().ok()?;
            // ThinLTO renames the local functions that it exports.
            let end = name.windows(6).position(|window| window == b".llvm.").unwrap_or(name.len());
            Some((SymbolHash::of(&name[..end]), symbol.size().try_into().ok()?))
        };
        let mut sizes: Vec<_> = functions.filter_map(size).collect();
        sizes.sort_unstable();
        sizes
    }
}
