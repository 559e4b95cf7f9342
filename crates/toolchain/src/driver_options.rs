//! What the launcher must know of the clang driver's options. Each table is split at spaces.

/// Options whose value may be the next word, from clang 22's `Options.td`.
const ONE_VALUE: &str = "\
    --CLASSPATH --analyzer-output --assert --bootclasspath --classpath --config --define-macro \
    --dyld-prefix --encoding --extdirs --for-linker --force-link --imacros --include \
    --include-directory --include-directory-after --include-prefix --include-with-prefix \
    --include-with-prefix-after --include-with-prefix-before --language --library-directory \
    --mhwdiv --no-system-header-prefix --output --output-class-directory --param --prefix \
    --print-file-name --print-prog-name --resource --rtlib --serialize-diagnostics --specs --std \
    --stdlib --sysroot --system-header-prefix --undefine-macro --vfsoverlay -A -B -D -F -G -I -L \
    -MF -MJ -MQ -MT -T -U -V -Xanalyzer -Xarch_device -Xarch_host -Xassembler -Xclang -Xclangas \
    -Xcuda-fatbinary -Xcuda-ptxas -Xlinker -Xopenmp-target -Xpreprocessor -Zlinker-input \
    -alias_list -allowable_client -arch -arch_only -b -bundle_loader -ccc-gcc-name \
    -ccc-install-dir -client_name -compatibility_version -current_version -cxx-isystem \
    -darwin-target-variant -darwin-target-variant-triple -dependency-dot -dependency-file \
    -dsym-dir -dumpdir -dylib_file -dylinker_install_name -e -exported_symbols_list \
    -fdebug-compilation-dir -fexperimental-openacc-macro-override -filelist \
    -fmodule-implementation-of -fmodules-user-build-path -fnew-alignment -force_load -framework \
    -ftrapv-handler -gen-cdb-fragment-path -hlsl-entry -iapinotes-modules -idirafter -iframework \
    -iframeworkwithsysroot -imacros -image_base -imultilib -include -include-pch -init \
    -install_name -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -iwithsysroot -l -lazy_framework -lazy_library -meabi -mllvm -mmlir \
    -module-dependency-dir -mthread-model -multiply_defined -multiply_defined_unused -o \
    -object-file-name -pagezero_size -read_only_relocs -reexport_framework -reexport_library \
    -resource-dir -rpath -seg1addr -seg_addr_table -seg_addr_table_filename -segs_read_only_addr \
    -segs_read_write_addr -serialize-diagnostics -specs -stdlib++-isystem -sub_library \
    -sub_umbrella -target -u -umbrella -undefined -unexported_symbols_list -vfsoverlay \
    -weak_framework -weak_library -weak_reference_mismatches -working-directory -x -z";

/// Options that end the job before the linker.
const NO_LINK: &str = "\
    -E -M -MM -S -c --analyze --assemble --compile --dependencies --emit-static-lib --migrate \
    --precompile --user-dependencies -emit-ast -extract-api -fmodule-header -fsyntax-only \
    -module-file-info -rewrite-legacy-objc -rewrite-objc -verify-pch";

/// Options that the driver answers without reading its inputs.
const QUERIES: &str = "\
    --autocomplete --help --help-hidden --version -cc1 -cc1as -dumpmachine -dumpversion -help";

/// Options that choose the target or the toolchain's folders.
const TOOLCHAIN: &str = "\
    --config --driver-mode --gcc-install-dir --gcc-toolchain --no-default-config --sysroot -arch \
    -isysroot -m16 -m32 -m64 -mx32 -resource-dir -stdlib -target";

/// Other names of options that the launcher looks at.
const ALIASES: [(&str, &str); 9] = [
    ("--for-linker", "-Xlinker"),
    ("--include-directory-after", "-idirafter"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--output", "-o"),
    ("--preprocess", "-E"),
    ("--static", "-static"),
    ("--stdlib", "-stdlib"),
    ("--target", "-target"),
];

/// Options that the launcher looks at and whose value may follow with no `=`, longest first.
const JOINED: &str = "-isystem-after -stdlib++-isystem -cxx-isystem -iframework -idirafter \
    -isysroot -isystem -Wl, -L -l -o -x";

/// How many of the following words belong to this one.
pub fn value_count(word: &str) -> usize {
    match word {
        "-sectalign" | "-sectcreate" | "-sectorder" | "-segcreate" | "-segprot" => 3,
        "-sectobjectsymbols" | "-segaddr" => 2,
        _ if word.starts_with("-Xarch_") || word.starts_with("-Xo") => 1,
        _ => usize::from(holds(ONE_VALUE, word)),
    }
}

/// For an option that carries its own value, the length of its name and where the value starts.
pub fn joined_value(word: &str) -> Option<(usize, usize)> {
    let is_other = ["-objcmt-", "-object", "-offload"].iter().any(|other| word.starts_with(other));
    match JOINED.split(' ').find(|name| word.starts_with(name) && !is_other) {
        Some(name) => Some((name.len(), name.len())),
        None => word.find('=').map(|at| (at, at + 1)),
    }
}

pub fn canonical(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, canonical)| canonical)
}

pub fn stops_before_link(name: &str) -> bool {
    holds(NO_LINK, name)
}

pub fn is_query(name: &str) -> bool {
    holds(QUERIES, name) || name.starts_with("-print-") || name.starts_with("--print-")
}

pub fn selects_toolchain(name: &str) -> bool {
    holds(TOOLCHAIN, name)
}

fn holds(table: &str, name: &str) -> bool {
    // Most words are in no table, and a substring search says so fastest.
    table.contains(name) && table.split(' ').any(|option| option == name)
}
