"""The installed grammars, and what counts as a definition or an import in each.

In a query, `@name` is a symbol's name and the capture around it is the symbol's kind. `@import` is a module, and
`@member` is something taken from it, which may be a module too.
"""

from typing import NamedTuple


class Grammar(NamedTuple):
    package: str
    query: str
    entry: str = "language"


def _named(**kinds: str) -> str:
    """Returns patterns for the nodes that have a `name` field."""
    return "".join(f"({node} name: (_) @name) @{kind}\n" for kind, nodes in kinds.items() for node in nodes.split())


_PYTHON = f"""{_named(function="function_definition", type="class_definition")}
(module (expression_statement (assignment left: (identifier) @name) @value))
(class_definition body: (block (expression_statement (assignment left: (identifier) @name) @value)))
(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement module_name: (_) @import name: [(dotted_name) @member (aliased_import name: (_) @member)])
(import_from_statement module_name: (_) @import (wildcard_import))
"""
_JAVASCRIPT = f"""{_named(function="function_declaration generator_function_declaration method_definition")}
{_named(type="class_declaration")}
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @value))
(import_statement source: (string (string_fragment) @import))
(export_statement source: (string (string_fragment) @import))
(call_expression function: (identifier) @_callee arguments: (arguments . (string (string_fragment) @import))
  (#eq? @_callee "require"))
"""
_TYPESCRIPT = _JAVASCRIPT + _named(
    function="function_signature method_signature abstract_method_signature",
    type="abstract_class_declaration interface_declaration type_alias_declaration enum_declaration",
    value="public_field_definition",
)
_GO = f"""{_named(function="function_declaration method_elem", type="type_spec type_alias", value="const_spec")}
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(source_file (var_declaration (var_spec name: (_) @name) @value))
(import_spec path: (_) @import)
"""
_RUST = f"""{_named(function="function_item function_signature_item macro_definition", value="const_item static_item")}
{_named(type="struct_item enum_item union_item trait_item type_item")}
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @impl
(mod_item name: (_) @import !body)
(use_declaration argument: [(scoped_identifier) @import (use_as_clause path: (_) @import) (use_wildcard (_) @import)])
(scoped_use_list path: (_) @import list: (use_list [(identifier) (scoped_identifier)] @member))
"""
_JAVA_AND_C_SHARP = _named(
    function="method_declaration constructor_declaration",
    type="class_declaration interface_declaration enum_declaration record_declaration",
)
_JAVA = f"""{_JAVA_AND_C_SHARP}{_named(type="annotation_type_declaration")}
(field_declaration declarator: (variable_declarator name: (_) @name)) @value
(import_declaration (scoped_identifier) @import)
"""
_C_SHARP = f"""{_JAVA_AND_C_SHARP}{_named(type="struct_declaration delegate_declaration", value="property_declaration")}
(using_directive (qualified_name) @import)
"""
_C = f"""{_named(function="preproc_function_def", value="preproc_def")}
(function_definition declarator: [(function_declarator declarator: (_) @name)
  (_ (function_declarator declarator: (_) @name)) (_ (_ (function_declarator declarator: (_) @name)))]) @function
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (type_identifier) @name) @type
(preproc_include path: (_) @import)
"""
_CPP = f"""{_C}{_named(type="alias_declaration")}
(class_specifier name: (_) @name body: (_)) @type
"""
_RUBY = f"""{_named(function="method singleton_method", type="class", module="module")}
(assignment left: (constant) @name) @value
(call method: (identifier) @_callee arguments: (argument_list (string . (string_content) @import .))
  (#any-of? @_callee "require" "require_relative" "autoload"))
"""
_PHP = f"""{_named(function="function_definition method_declaration")}
{_named(type="class_declaration interface_declaration trait_declaration enum_declaration")}
(const_element (name) @name) @value
(namespace_use_clause (qualified_name) @import)
"""
_KOTLIN = f"""{_named(function="function_declaration", type="class_declaration object_declaration")}
(import (qualified_identifier) @import)
"""

GRAMMARS = {
    suffix: grammar
    for suffixes, grammar in {
        "py pyi": Grammar("tree_sitter_python", _PYTHON),
        "js jsx mjs cjs": Grammar("tree_sitter_javascript", _JAVASCRIPT),
        "ts mts cts": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
        "tsx": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
        "go": Grammar("tree_sitter_go", _GO),
        "rs": Grammar("tree_sitter_rust", _RUST),
        "java": Grammar("tree_sitter_java", _JAVA),
        "cs": Grammar("tree_sitter_c_sharp", _C_SHARP),
        "c": Grammar("tree_sitter_c", _C),
        "h cc cpp cxx hh hpp hxx": Grammar("tree_sitter_cpp", _CPP),  # A header may be either, and C++ reads both.
        "rb rake": Grammar("tree_sitter_ruby", _RUBY),
        "php": Grammar("tree_sitter_php", _PHP, "language_php"),
        "kt": Grammar("tree_sitter_kotlin", _KOTLIN),
    }.items()
    for suffix in suffixes.split()
}
