"""pycparser's parser, fed with our tokens and taught GNU C, operator locations and clang's wording of errors.

The methods with a leading underscore override pycparser's, which is why its minor version is pinned.
"""

from typing import Any, NoReturn

from pycparser import CParser, c_ast

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import limits
from wavecc.frontend.c.arithmetic import PRECEDENCE
from wavecc.frontend.c.attributes import IMPLEMENTED, Attribute
from wavecc.frontend.c.hints import hint_for_unknown_name
from wavecc.frontend.c.lexemes import QUALIFIER, TYPES, Lexeme
from wavecc.frontend.c.types import PREDECLARED_TYPES

Node = Any  # one of pycparser's c_ast nodes, whose `coord` is a Location

_SPELLINGS = {type: f"'{text}'" for text, type in TYPES.items()} | {"ID": "a name", "PPPRAGMASTR": "the pragma's end"}
_TAKE_TYPES = ("__builtin_bit_cast", "__builtin_types_compatible_p")
_BEFORE_TYPES = (
    "",
    "SEMI",
    "LBRACE",
    "RBRACE",
    "LPAREN",
    "COMMA",
    QUALIFIER,
    "CONST",
    "STATIC",
    "INLINE",
    "TYPEDEF",
    "EXTERN",
)
_REWORDED = {
    "Invalid expression": "expected an expression",
    "Invalid declarator": "expected a name to declare",
    "Invalid declaration": "expected a declaration",
    "Invalid specifier list": "expected a type",
    "Missing type in declaration": "the declaration lacks a type",
    "Invalid function definition": "expected a declaration or a function body",
    "Invalid struct reference": "expected a member's name",
    "Invalid multiple types specified": "two types in one declaration; is a ';' missing?",
}


class Range:
    """GNU's `first ... last` in a case label or a designator."""

    def __init__(self, first: Node, last: Node) -> None:
        self.first, self.last, self.coord = first, last, first.coord


class StatementExpression(c_ast.Node):
    """GNU's `({ ... })`, which pycparser does not tell from a block."""

    def __init__(self, block: Node) -> None:
        self.items, self.coord = block.block_items or [], block.coord


class SkippedBody:
    """The body of a header's helper function, which is parsed only if something calls it."""

    def __init__(self, lexemes: list[Lexeme]) -> None:
        self.lexemes = lexemes


class Parser(CParser):
    def __init__(self, main_file: str) -> None:
        super().__init__(dialect="c23")
        self._main_file = main_file
        self._declares_objects = False  # in a declaration within a function that is no typedef
        self._scope_stack = [dict.fromkeys(PREDECLARED_TYPES, True), {}]
        self._start([])

    @property
    def at(self) -> Location:
        """Where the parser stands."""
        token = self._lexemes[self._position] or self._previous()
        return token.at if token else Location(self._main_file, 1, 1)

    def parse_file(self, lexemes: list[Lexeme]) -> list[Node]:
        self._start(lexemes)
        return self._parse_translation_unit()

    def parse_skipped_body(self, definition: Node) -> Node:
        self._start(definition.body.lexemes)
        self._push_scope()
        for parameter in definition.decl.type.args or ():
            if getattr(parameter, "name", None):
                self._add_identifier(parameter.name, parameter.coord)
        body = self._parse_compound_statement(new_scope=False)
        self._pop_scope()
        return body

    # The token stream

    def _start(self, lexemes: list[Lexeme]) -> None:
        self._lexemes: list[Lexeme | None] = [*lexemes, None, None, None]
        self._position = 0
        self._type_names: dict[int, tuple[Any, int]] = {}

    def _previous(self, distance: int = 1) -> Lexeme | None:
        return self._lexemes[self._position - distance] if self._position >= distance else None

    def _peek(self, k: int = 1) -> Lexeme | None:
        token = self._lexemes[self._position + k - 1]
        if token is not None and token is not self._typedef_checked_token and token.type in ("ID", "TYPEID"):
            self._classify_identifier(token)
        return token

    def _advance(self) -> Lexeme:
        token = self._peek()
        if token is None:
            self._fail("unexpected end of file")
        self._position += 1
        if token.type == QUALIFIER and isinstance(token.value, Attribute):
            self._parse_attribute_arguments(token.value)
        return token

    def _mark(self) -> int:
        return self._position

    def _reset(self, mark: int) -> None:
        self._position = mark

    def _tok_coord(self, tok: Lexeme) -> Location:
        return tok.at

    # Errors

    def _expect(self, token_type: str) -> Lexeme:
        found, previous = self._peek(), self._previous()
        if found is not None and found.type == token_type:
            return self._advance()
        wanted = _SPELLINGS.get(token_type, token_type)
        if previous and (found is None or (token_type == "SEMI" and found.at.line != previous.at.line)):
            after = previous.at._replace(column=previous.at.column + len(previous.value))
            self._fail(f"expected {wanted}{'' if found else ' at the end of the file'}", after)
        self._fail(f"expected {wanted}" + (f" before '{found.value}'" if found else ""))

    def _parse_error(self, msg: str, coord: object) -> NoReturn:
        if "previously declared" in msg:
            name = msg.split("'")[1]
            at = coord if isinstance(coord, Location) else self.at
            raise CompileError(f"redefinition of '{name}' as a different kind of symbol", at)
        self._fail(_REWORDED.get(msg, msg[0].lower() + msg[1:]))

    def _fail(self, message: str, at: Location | None = None) -> NoReturn:
        if name := self._misused_as_type():
            known = [known for scope in self._scope_stack for known, is_type in scope.items() if is_type]
            hint = hint_for_unknown_name(name.value, [*known, *filter(str.isalpha, TYPES)])
            raise CompileError(f"unknown type name '{name.value}'{hint}", name.at)
        raise CompileError(message, at or self.at)

    def _misused_as_type(self) -> Lexeme | None:
        """An undeclared name near the error that stands where only a type makes sense."""
        near = [self._previous(3), self._previous(2), self._previous(), self._peek(), self._peek(2)]
        kinds = [token.type if token else "" for token in near]
        ends_cast = kinds[2] in ("RPAREN", "TIMES") and kinds[3] in ("ID", "RPAREN", "INT_CONST_DEC")
        candidates = {
            2: kinds[1] in _BEFORE_TYPES and (kinds[3] in ("ID", "TIMES") or self._starts_declaration()),
            1: kinds[0] == "LPAREN" and ends_cast,
            3: kinds[2] in _BEFORE_TYPES and kinds[4] in ("ID", "TIMES"),
        }
        for index, plausible in candidates.items():
            name = near[index]
            if plausible and name and name.type == "ID" and all(name.value not in s for s in self._scope_stack):
                return name
        return None

    # Limits

    def _push_scope(self) -> None:
        if len(self._scope_stack) > 2 * limits.NESTING:
            raise CompileError(f"scopes are nested deeper than the limit of {2 * limits.NESTING}", self.at)
        super()._push_scope()

    def _type_modify_decl(self, decl: Node, modifier: Node) -> Node:
        part = decl
        for _ in range(limits.NESTING):
            if isinstance(part, c_ast.TypeDecl):
                modified = super()._type_modify_decl(decl, modifier)
                modified.coord = part.coord or modified.coord  # a declaration stands at its name, not at a `*`
                return modified
            part = part.type
        raise CompileError(f"the type is nested deeper than the limit of {limits.NESTING}", self.at)

    def _try_parse_paren_type_name(self) -> Any:
        """pycparser backs up and tries again, which without this memory takes exponential time on nested types."""
        start, token = self._position, self._lexemes[self._position]
        if token is None or token.type != "LPAREN":
            return None
        if start not in self._type_names:
            self._type_names[start] = super()._try_parse_paren_type_name(), self._position
        result, self._position = self._type_names[start]
        return result

    # Attributes and pragmas

    def _parse_attribute_arguments(self, attribute: Attribute) -> None:
        if attribute.tokens is None:
            return
        outer = self._lexemes, self._position, self._type_names
        self._start([*attribute.tokens, Lexeme("SEMI", ")", attribute.at)])
        attribute.tokens = None
        if self._accept("LPAREN"):
            attribute.arguments = self._parse_arguments()
        if self._peek(2):
            self._fail("expected ',' between attributes")
        self._lexemes, self._position, self._type_names = outer
        fewest, most = IMPLEMENTED[attribute]
        if not fewest <= len(attribute.arguments) <= most:
            count = str(most) if fewest == most else f"{fewest} or {most}"
            raise CompileError(
                f"attribute '{attribute}' takes {count} argument{'s' if count != '1' else ''}", attribute.at
            )

    def _parse_attribute_specifier_sequence(self) -> list[str]:
        attributes = []
        while (token := self._lexemes[self._position]) and isinstance(token.value, Attribute):
            attributes.append(self._advance().value)
        return attributes

    def _with_trailing_attributes(self, specifier: Node) -> Node:
        previous = self._previous()
        if previous and previous.type == "RBRACE":
            specifier.attributes = [*(specifier.attributes or ()), *self._parse_attribute_specifier_sequence()]
        return specifier

    def _parse_struct_or_union_specifier(self) -> Node:
        return self._with_trailing_attributes(super()._parse_struct_or_union_specifier())

    def _parse_enum_specifier(self) -> Node:
        return self._with_trailing_attributes(super()._parse_enum_specifier())

    def _parse_struct_declarator(self) -> Any:
        at = self.at
        member = super()._parse_struct_declarator()
        declarator = member["decl"]
        declarator.coord = declarator.coord or at
        declarator.attributes = [*(declarator.attributes or ()), *self._parse_attribute_specifier_sequence()]
        return member

    def _parse_parameter_declaration(self) -> Node:
        if not self._starts_declaration():
            self._fail("expected a parameter's type")
        return self._parse_parameter_declaration_body()  # which keeps a leading address space with the base type

    def _parse_pppragma_directive(self) -> Node:
        at = self._advance().at
        count = self._parse_expression_opt()
        self._expect("PPPRAGMASTR")
        return c_ast.Pragma(count, at)

    # Declarations

    def _parse_specifiers(self, *, allow_storage_and_function: bool) -> Any:
        specifiers, saw_type, at = super()._parse_specifiers(allow_storage_and_function=allow_storage_and_function)
        if specifiers is not None and not saw_type and "auto" not in specifiers["storage"]:
            self._fail("expected a type")
        return specifiers, saw_type, at

    def _parse_external_declaration(self) -> list[Node]:
        if self._peek_type() not in ("SEMI", "PPPRAGMA", "_STATIC_ASSERT") and not self._starts_declaration():
            token = self._advance()
            if token.type == "ID" and not self._misused_as_type():
                raise CompileError(
                    f"expected a type before '{token.value}'{hint_for_unknown_name(token.value)}", token.at
                )
            self._fail("expected a declaration", token.at)
        return super()._parse_external_declaration()

    def _parse_init_declarator(self, id_only: bool = False) -> Any:
        """A name hides a typedef from its own declarator on, and not only after the whole declaration."""
        leading = self._parse_attribute_specifier_sequence()
        declarator = name = self._parse_declarator()
        while not isinstance(name, c_ast.TypeDecl):
            name = name.type
        name.attributes = [*leading, *(name.attributes or ())]
        if self._peek_type() == "LBRACE" and isinstance(declarator, c_ast.FuncDecl):
            raise CompileError("nested functions are not supported; is a '}' missing?", name.coord)
        if self._declares_objects or self._peek_type() == "EQUALS":
            self._add_identifier(name.declname, name.coord)
        if not self._accept("EQUALS"):
            return {"decl": declarator}
        return {"decl": declarator, "init": self._parse_initializer()}

    def _parse_decl_body_with_spec(self, spec: Any, saw_type: bool) -> list[Node]:
        outer, self._declares_objects = self._declares_objects, "typedef" not in spec["storage"]
        declarations = super()._parse_decl_body_with_spec(spec, saw_type)
        self._declares_objects = outer
        return declarations

    def _parse_enumerator(self) -> Node:
        if (name := self._peek()) and name.type == "TYPEID":
            self._add_identifier(name.value, name.at)  # it hides a typedef of an outer scope
        return super()._parse_enumerator()

    def _parse_block_item(self) -> Node:
        if (name := self._peek()) and name.type == "TYPEID" and self._peek_type(2) == "COLON":
            self._position += 2  # labels have a name space of their own
            return c_ast.Label(name.value, c_ast.EmptyStatement(name.at), name.at)
        return super()._parse_block_item()

    def _parse_jump_statement(self) -> Node:
        if self._peek_type() != "GOTO":
            return super()._parse_jump_statement()
        at = self._advance().at
        if self._peek_type() == "TIMES":
            raise CompileError("a computed goto is not supported", at)
        label = self._parse_identifier_or_typeid()
        self._expect("SEMI")
        return c_ast.Goto(label.name, at)

    def _parse_function_definition(self, spec: Any, decl: Node) -> Node:
        if self._peek_type() != "LBRACE" or not isinstance(decl, c_ast.FuncDecl):
            self._expect("SEMI")
        is_helper = "static" in spec["storage"] or "inline" in spec["function"]
        if not is_helper or decl.coord.file == self._main_file:
            return super()._parse_function_definition(spec, decl)
        body: list[Lexeme] = []
        depth = 0
        while depth or not body:
            token = self._lexemes[self._position]
            if token is None:
                raise CompileError("expected '}' to close this function", body[0].at)
            depth += (token.type == "LBRACE") - (token.type == "RBRACE")
            body.append(token)
            self._position += 1
        return self._build_function_definition(spec, decl, None, SkippedBody(body))

    def _parse_identifier_list(self) -> NoReturn:
        name = self._expect("ID")
        self._fail(f"parameter '{name.value}' lacks a type; old-style definitions are not supported", name.at)

    # Expressions

    def _parse_constant_expression(self) -> Node:
        first = self._parse_conditional_expression()
        return Range(first, self._parse_conditional_expression()) if self._accept("ELLIPSIS") else first

    def _parse_assignment_expression(self) -> Node:
        target = self._parse_conditional_expression()
        if not self._is_assignment_op():
            return target
        operator = self._advance()
        return c_ast.Assignment(operator.value, target, self._parse_assignment_expression(), operator.at)

    def _parse_conditional_expression(self) -> Node:
        condition = self._parse_operators(0)
        question = self._accept("CONDOP")
        if not question:
            return condition
        chosen = None if self._peek_type() == "COLON" else self._parse_expression()
        self._expect("COLON")
        return c_ast.TernaryOp(condition, chosen, self._parse_conditional_expression(), question.at)

    def _parse_operators(self, lowest: int) -> Node:
        left = self._parse_cast_expression()
        while (token := self._lexemes[self._position]) and PRECEDENCE.get(token.value, -1) >= lowest:
            self._position += 1
            left = c_ast.BinaryOp(token.value, left, self._parse_operators(PRECEDENCE[token.value] + 1), token.at)
        return left

    def _parse_unary_expression(self) -> Node:
        first = self._lexemes[self._position]
        if first and first.type == "LAND":
            raise CompileError("the address of a label is not supported", first.at)
        node = super()._parse_unary_expression()
        if first and first.type != "LPAREN" and isinstance(node, c_ast.UnaryOp):
            node.coord = first.at
        return node

    def _parse_primary_expression(self) -> Node:
        name = self._lexemes[self._position]
        if name is None or name.value not in _TAKE_TYPES:
            node = super()._parse_primary_expression()
            return StatementExpression(node) if isinstance(node, c_ast.Compound) else node
        self._advance()
        self._expect("LPAREN")
        return c_ast.FuncCall(c_ast.ID(name.value, name.at), c_ast.ExprList(self._parse_arguments()), name.at)

    def _parse_arguments(self) -> list[Node]:
        """Types or expressions, up to the closing parenthesis."""
        arguments: list[Node] = []
        while not self._accept("RPAREN"):
            if arguments:
                self._expect("COMMA")
            is_type = self._starts_declaration()
            arguments.append(self._parse_type_name() if is_type else self._parse_assignment_expression())
        return arguments

    def _parse_constant(self) -> Node:
        token = self._advance()
        return c_ast.Constant("char" if token.type == "CHAR_CONST" else "number", token.value, token.at)

    def _parse_unified_string_literal(self) -> Node:
        if self._peek_type() != "STRING_LITERAL":
            self._fail("expected a string literal")
        at, spellings = self.at, []
        while token := self._accept("STRING_LITERAL"):
            spellings.append(token.value)
        return c_ast.Constant("string", spellings, at)
