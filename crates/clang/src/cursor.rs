//! The nodes of a syntax tree.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::null_mut;

use clang_sys::*;

use crate::unit::ends;
use crate::{Location, Unit, text};

#[derive(Clone, Copy)]
pub struct Cursor<'u>(CXCursor, PhantomData<&'u Unit>);

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident = $raw:pat,)*) => {
        /// The kinds of node that some caller tells apart.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($(#[$doc])* $name,)*
            Other,
        }

        impl Kind {
            fn of(raw: CXCursorKind) -> Self {
                match raw {
                    $($raw => Kind::$name,)*
                    _ => Kind::Other,
                }
            }
        }
    };
}

kinds! {
    Function = CXCursor_FunctionDecl,
    FunctionTemplate = CXCursor_FunctionTemplate,
    Method = CXCursor_CXXMethod,
    Constructor = CXCursor_Constructor,
    Destructor = CXCursor_Destructor,
    Conversion = CXCursor_ConversionFunction,
    ObjcMethod = CXCursor_ObjCInstanceMethodDecl | CXCursor_ObjCClassMethodDecl,
    Variable = CXCursor_VarDecl,
    Parameter = CXCursor_ParmDecl,
    Record = CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_ClassDecl,
    Enum = CXCursor_EnumDecl,
    Using = CXCursor_UsingDeclaration,
    Name = CXCursor_DeclRefExpr,
    Member = CXCursor_MemberRefExpr,
    Overloads = CXCursor_OverloadedDeclRef,
    Call = CXCursor_CallExpr,
    Subscript = CXCursor_ArraySubscriptExpr,
    /// `sizeof` or `alignof`.
    Measure = CXCursor_UnaryExpr,
    InitList = CXCursor_InitListExpr,
    Lambda = CXCursor_LambdaExpr,
    Implicit = CXCursor_UnexposedExpr,
    Parentheses = CXCursor_ParenExpr,
    Compound = CXCursor_CompoundStmt,
    Declarations = CXCursor_DeclStmt,
    Label = CXCursor_LabelStmt,
    Case = CXCursor_CaseStmt | CXCursor_DefaultStmt,
    If = CXCursor_IfStmt,
    Switch = CXCursor_SwitchStmt,
    Loop = CXCursor_WhileStmt | CXCursor_ForStmt | CXCursor_CXXForRangeStmt,
    Preprocessing = CXCursor_PreprocessingDirective..=CXCursor_InclusionDirective,
}

/// Defines methods that each ask libclang one thing about a cursor.
macro_rules! queries {
    ($($(#[$doc:meta])* $name:ident($raw:ident) -> $result:ty = $call:expr;)*) => {
        $($(#[$doc])* pub fn $name(self) -> $result {
            let $raw = self.0;
            // SAFETY: the cursor's unit is alive, and the call accepts a cursor of any kind.
            unsafe { $call }
        })*
    };
}

impl<'u> Cursor<'u> {
    pub(crate) fn new(raw: CXCursor) -> Self {
        Cursor(raw, PhantomData)
    }

    queries! {
        name(raw) -> String = text(clang_getCursorSpelling(raw));
        /// What names a declaration across units.
        usr(raw) -> String = text(clang_getCursorUSR(raw));
        /// For a declaration or reference, where its name is.
        location(raw) -> Location<'u> = Location(clang_getCursorLocation(raw), PhantomData);
        /// Where it starts, and just past its end.
        extent(raw) -> [Location<'u>; 2] = ends(clang_getCursorExtent(raw));
        referenced(raw) -> Option<Self> = Self::valid(clang_getCursorReferenced(raw));
        /// The template, or the member of one, that it comes from.
        pattern(raw) -> Option<Self> = Self::valid(clang_getSpecializedCursorTemplate(raw));
        first_declaration(raw) -> Self = Self::new(clang_getCanonicalCursor(raw));
        initialiser(raw) -> Option<Self> = Self::valid(clang_Cursor_getVarDeclInitializer(raw));
        semantic_parent(raw) -> Option<Self> = Self::valid(clang_getCursorSemanticParent(raw));
        is_anonymous(raw) -> bool = clang_Cursor_isAnonymous(raw) != 0;
        /// Increments and compound assignments count.
        is_assignment(raw) -> bool = raw.kind == CXCursor_CompoundAssignOperator
            || clang_getCursorBinaryOperatorKind(raw) == CXBinaryOperator_Assign
            || (CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec)
                .contains(&clang_getCursorUnaryOperatorKind(raw));
        is_sum_or_difference(raw) -> bool = [
            CXBinaryOperator_Add,
            CXBinaryOperator_Sub,
            CXBinaryOperator_AddAssign,
            CXBinaryOperator_SubAssign,
        ].contains(&clang_getCursorBinaryOperatorKind(raw));
        is_declaration(raw) -> bool = clang_isDeclaration(raw.kind) != 0;
        is_reference(raw) -> bool = clang_isReference(raw.kind) != 0;
        is_definition(raw) -> bool = clang_isCursorDefinition(raw) != 0;
        is_virtual(raw) -> bool = clang_CXXMethod_isVirtual(raw) != 0;
        has_attributes(raw) -> bool = clang_Cursor_hasAttrs(raw) != 0;
        has_static_storage(raw) -> bool = clang_Cursor_hasVarDeclGlobalStorage(raw) == 1;
        /// No other unit can name it.
        is_internal(raw) -> bool = clang_getCursorLinkage(raw) != CXLinkage_External;
        /// Its type has no constructor or destructor that does anything.
        is_plain_data(raw) -> bool = clang_isPODType(clang_getCursorType(raw)) != 0;
        /// The declaration of the type that an array holds, or that a pointer points to.
        element_type(raw) -> Option<Self> = {
            let whole = clang_getCanonicalType(clang_getCursorType(raw));
            let element = match whole.kind {
                CXType_Pointer => clang_getPointeeType(whole),
                _ => clang_getArrayElementType(whole),
            };
            Self::valid(clang_getTypeDeclaration(element))
        };
    }

    pub fn kind(self) -> Kind {
        Kind::of(self.0.kind)
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn add(child: CXCursor, _: CXCursor, all: CXClientData) -> CXChildVisitResult {
            // SAFETY: `all` is the vector below, which nothing else borrows meanwhile.
            unsafe { &mut *all.cast::<Vec<Cursor<'_>>>() }.push(Cursor::new(child));
            CXChildVisit_Continue
        }
        let mut children = Vec::new();
        // SAFETY: the cursor's unit is alive.
        unsafe { clang_visitChildren(self.0, add, (&raw mut children).cast()) };
        children
    }

    /// Whether a base class or a protocol has this method too.
    pub fn overrides(self) -> bool {
        let (mut cursors, mut count) = (null_mut(), 0);
        // SAFETY: the outputs are locals, and the list is freed once.
        unsafe {
            clang_getOverriddenCursors(self.0, &mut cursors, &mut count);
            if !cursors.is_null() {
                clang_disposeOverriddenCursors(cursors);
            }
        }
        count > 0
    }

    /// A declaration with its macros expanded, and with no body or initialiser.
    pub fn signature(self) -> String {
        // SAFETY: the cursor's unit is alive, and the policy is freed after its last use.
        unsafe {
            let policy = clang_getCursorPrintingPolicy(self.0);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, 1);
            let signature = text(clang_getCursorPrettyPrinted(self.0, policy));
            clang_PrintingPolicy_dispose(policy);
            signature
        }
    }

    fn valid(raw: CXCursor) -> Option<Self> {
        let is_invalid = (CXCursor_InvalidFile..=CXCursor_InvalidCode).contains(&raw.kind);
        (!is_invalid).then(|| Self::new(raw))
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both units are alive.
        unsafe { clang_equalCursors(self.0, other.0) != 0 }
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: the cursor's unit is alive.
        state.write_u32(unsafe { clang_hashCursor(self.0) });
    }
}
