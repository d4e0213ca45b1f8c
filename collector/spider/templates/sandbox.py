"""Jinja in its sandbox, with each template's syntax tree rewritten so that null behaves as documented."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from collector.spider.hints import did_you_mean
from collector.spider.templates import operations
from collector.spider.templates.values import (
    MAX_ITEMS,
    MAX_LENGTH,
    Chunk,
    Reference,
    TemplateError,
    UndefinedName,
    as_text,
    plain,
    too_large,
    undefined,
)

RESULT = "result_of_the_expression"
LOOP_BUDGET = "(loop budget)"  # in brackets, like our filters, so that no template can spell it
STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign, nodes.With)
RUNTIME_ERRORS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
TEXT_AND_NUMBER = re.compile(r"'str' and '(?:int|float)'|'(?:int|float)' and 'str'|concatenate str")
MIXES_TYPES = "It mixes text and a number. Convert with `type: number` or `| float`, or join with `~`."


class _PrintedNull(Exception):
    pass


class _Printed(str):
    """A value in the output, as opposed to the text around it."""

    __slots__ = ()

    def __str__(self) -> str:
        return self


@jinja2.pass_context  # which also keeps Jinja from folding a constant into the text around it
def _print(_: Context, value: Any) -> str:
    if type(value) is jinja2.Undefined:  # an `if` without an `else`
        return ""
    if operations.defined(value) is None:
        raise _PrintedNull
    return value if isinstance(value, operations.UrlEncoded) else _Printed(as_text(value))


@jinja2.pass_context
def _limit_loop(context: Context, items: Any) -> Iterator[Any]:
    for item in operations.defined(items) or ():
        if next(context[LOOP_BUDGET], None) is None:
            raise TemplateError(f"The template loops more than {MAX_ITEMS:,} times.")
        yield item


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "%", "**"})
    intercepted_unops = frozenset({"+", "-"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        if obj is None:
            return None
        if not isinstance(obj, Mapping):
            return super().getattr(obj, attribute)
        try:
            return obj[attribute]
        except KeyError:
            if attribute in ("get", "items", "keys", "values"):
                return super().getattr(obj, attribute)
            return self.undefined(undefined(attribute, obj))

    def getitem(self, obj: Any, argument: Any) -> Any:
        if operations.defined(obj) is None or operations.defined(argument) is None:
            return None
        try:
            return obj[argument]
        except IndexError:
            return None
        except (KeyError, TypeError):
            return self.undefined(undefined(argument, obj if isinstance(obj, Mapping) else ()))

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        name = getattr(function, "__name__", "")
        if function is None or (name != "get" and any(argument is None for argument in arguments)):
            return None
        subject = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        operations.check_call(name, subject, [*arguments, *options.values()])
        return operations.check_size(super().call(context, function, *arguments, **options))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return operations.calculate(operator, self.binop_table[operator], left, right)

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        return None if arg is None else super().call_unop(context, operator, arg)


@cache
def _sandbox() -> _Sandbox:
    sandbox = _Sandbox(undefined=jinja2.StrictUndefined, optimized=False)
    sandbox.globals = {name: sandbox.globals[name] for name in ("range", "dict", "namespace")}
    sandbox.tests = operations.tests()
    sandbox.filters = operations.filters() | {
        "(compare)": operations.compare,
        "(concatenate)": operations.concatenate,
        "(print)": _print,
        "(slice)": operations.take_slice,
        "(limit loop)": _limit_loop,
    }
    return sandbox


def _filtered(name: str, node: nodes.Node, arguments: Sequence[nodes.Node] = ()) -> nodes.Filter:
    return nodes.Filter(node, f"({name})", list(arguments), [], None, None, lineno=1)


class _Rewriter(NodeTransformer):
    """Sends what the sandbox has no hook for through filters of our own."""

    def visit_Name(self, node: nodes.Name) -> nodes.Node:
        return nodes.Const(None) if node.name == "null" and node.ctx == "load" else node

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        if nodes.Const(None) in (node.expr, node.ops[0].expr):  # `x == none` asks about null itself
            return node
        steps = [part for step in node.ops for part in (nodes.Const(step.op), step.expr)]
        return _filtered("compare", node.expr, steps)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _filtered("concatenate", nodes.List(node.nodes))

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        if not isinstance(node.arg, nodes.Slice):
            return node
        bounds = (node.arg.start, node.arg.stop, node.arg.step)
        return _filtered("slice", node.node, [bound or nodes.Const(None) for bound in bounds])

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _filtered("limit loop", node.iter)
        return node

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [
            part if isinstance(part, nodes.TemplateData) else _filtered("print", part) for part in node.nodes
        ]
        return node


class JinjaTemplate:
    def __init__(self, source: str) -> None:
        sandbox = _sandbox()
        try:
            tree = sandbox.parse(source)
            _check_supported(tree)
            expression = _only_expression(tree)
            if expression is not None:
                tree.body = [nodes.Assign(nodes.Name(RESULT, "store"), expression)]
            tree = _Rewriter().visit(tree).set_lineno(1).set_environment(sandbox)
            self.reads = _reads(tree)
            self._template = sandbox.from_string(tree)
        except jinja2.TemplateSyntaxError as error:
            raise TemplateError(f"The template is not valid: {str(error.message).rstrip('.')}.") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            raise TemplateError("The template is too long or nested too deeply.") from None
        self.is_expression = expression is not None
        self._names = {name for name, _ in self.reads}

    def value(self, names: Mapping[str, Any]) -> Any:
        context = self._context(names)
        try:
            for _ in self._template.root_render_func(context):
                pass
            return plain(operations.defined(context.vars[RESULT]))
        except (jinja2.TemplateError, RecursionError, *RUNTIME_ERRORS) as error:
            raise self._template_error(error) from None

    def chunks(self, names: Mapping[str, Any]) -> list[Chunk] | None:
        """The output, or None if it would print a null."""
        chunks, length = [], 0
        try:
            for text in self._template.root_render_func(self._context(names)):
                chunks.append(Chunk(text, is_value=isinstance(text, _Printed)))
                if (length := length + len(text)) > MAX_LENGTH:
                    raise too_large()
        except _PrintedNull:
            return None
        except (jinja2.TemplateError, RecursionError, *RUNTIME_ERRORS) as error:
            raise self._template_error(error) from None
        return chunks

    def _context(self, names: Mapping[str, Any]) -> Context:
        values = {**_sandbox().globals, **names, LOOP_BUDGET: iter(range(MAX_ITEMS))}
        return Context(_sandbox(), values, None, {})

    def _template_error(self, error: Exception) -> TemplateError:
        if "env" in self._names:  # the error's own message may quote a value, and so a secret
            return TemplateError(f"A template that reads env failed with {type(error).__name__}.")
        if isinstance(error, jinja2.UndefinedError):
            message = re.sub(r"^'(.*)' is undefined$", r'"\1" is not defined', str(error))
            return UndefinedName(message if message.endswith((".", "?")) else f"{message}.")
        if isinstance(error, TypeError) and TEXT_AND_NUMBER.search(str(error)):
            return TemplateError(MIXES_TYPES)
        return TemplateError(f"The template failed: {str(error).rstrip('.')}.")


def _check_supported(tree: nodes.Template) -> None:
    for statement in tree.find_all(nodes.Stmt):
        if not isinstance(statement, STATEMENTS) or getattr(statement, "recursive", False):
            raise TemplateError('A template may use only the tags "if", "for", "set", "with" and "raw".')
    for used in tree.find_all((nodes.Filter, nodes.Test)):
        assert isinstance(used, nodes.Filter | nodes.Test)
        known = _sandbox().filters if isinstance(used, nodes.Filter) else _sandbox().tests
        if used.name not in known:
            kind = type(used).__name__.lower()
            raise TemplateError(f'There is no {kind} "{used.name}".{did_you_mean(used.name, known)}')


def _only_expression(tree: nodes.Template) -> nodes.Expr | None:
    match tree.body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            return expression
    return None


def _reads(tree: nodes.Template) -> frozenset[Reference]:
    outside = meta.find_undeclared_variables(tree)
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    keys: dict[int, str] = {}
    for lookup in tree.find_all((nodes.Getattr, nodes.Getitem)):
        match lookup:
            case nodes.Getattr(node=owner, attr=key) if id(lookup) not in methods:
                keys[id(owner)] = key
            case nodes.Getitem(node=owner, arg=nodes.Const(value=str(key))):
                keys[id(owner)] = key
    used = (name for name in tree.find_all(nodes.Name) if name.name in outside and name.ctx == "load")
    return frozenset((name.name, keys.get(id(name))) for name in used)
